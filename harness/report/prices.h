/* What the machines cost. */
#ifndef HARNESS_REPORT_PRICES_H
#define HARNESS_REPORT_PRICES_H

#include "harness/support/json.h"

/* `prices` maps names to amounts, and may be nullptr. A name is a run's file or host, and then prices all
 * that ran; or it is a device's name or a part of it, and prices each such device. Gives the timings and
 * scores their `price`. A name that fits nothing, or two kinds of device, is refused. */
bool prices_apply(json_t *report_data, json_t *prices, struct error *error);

#endif
