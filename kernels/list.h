/* The kernels that are built in. */
#ifndef KERNELS_LIST_H
#define KERNELS_LIST_H

#include "variants/kernel.h"

/* A NULL ends the list. */
extern const struct qm_kernel *const kernel_list[];

/* The kernels that only pipelines launch, in each of their forms. Returns their number. */
enum { MAX_HELPER_KERNELS = 32 };
int list_helper_kernels(struct qm_kernel kernels[MAX_HELPER_KERNELS]);

#endif
