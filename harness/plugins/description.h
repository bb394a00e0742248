/* Validation of a plugin's kernel description. */
#ifndef HARNESS_PLUGINS_DESCRIPTION_H
#define HARNESS_PLUGINS_DESCRIPTION_H

#include "variants/kernel.h"

/* Sets the defaults of optional members, and fails on the first invalid one. `files` must be set. */
bool description_complete(struct qm_kernel *kernel, struct error *error);

#endif
