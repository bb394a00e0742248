/* All that a kernel includes. It then defines
 *
 *     DEVICE void at_site(thread *self, site n, source..., target...)
 *
 * with a source for each field that it reads and a target for each that it writes, in the order of its
 * description. The backend's entry point is appended and calls it. */
#ifndef VARIANTS_DEVICE_DIALECT_H
#define VARIANTS_DEVICE_DIALECT_H

#include "variants/device/fields.h"
#include "variants/device/thread.h"

/* Lists `one(0), one(1), ...`, each after a comma. */
#define REPEAT_0(one)
#define REPEAT_1(one) , one(0)
#define REPEAT_2(one) REPEAT_1(one), one(1)
#define REPEAT_3(one) REPEAT_2(one), one(2)
#define REPEAT_4(one) REPEAT_3(one), one(3)
#define REPEAT_5(one) REPEAT_4(one), one(4)
#define REPEAT_EXPANDED(count, one) REPEAT_##count(one)
#define REPEAT(count, one) REPEAT_EXPANDED(count, one)

#endif
