/* Device memory is host memory between guard pages, under an address that the host cannot dereference. */
#ifndef TESTS_EMULATOR_MEMORY_H
#define TESTS_EMULATOR_MEMORY_H

#include "tests/emulator/contract.h"

/* The host's address of a range, or null unless one allocation of the current context holds all of it. */
void *translate_address(CUdeviceptr address, size_t bytes);

#endif
