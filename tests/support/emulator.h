/* For tests on the emulated CUDA driver. */
#ifndef TESTS_SUPPORT_EMULATOR_H
#define TESTS_SUPPORT_EMULATOR_H

#include "tests/support/runs.h"

/* Precedes one command. */
#define ON_EMULATOR "\"$QUARKMARK_SOURCE/scripts/emulated-gpu\" "

/* Puts this process, and every command that it starts afterwards, on the emulator. Skips the test if there is
 * no CUDA Toolkit. */
void use_emulator(void);

/* After use_emulator: a function of the driver, as in DRIVER(cuInit)(0). */
void *get_driver_symbol(const char *name);
#define QUOTE(name) #name
#define DRIVER(name) ((typeof(name) *)get_driver_symbol(QUOTE(name)))

#endif
