#include "tests/support/emulator.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *driver;

/* The loader does not read LD_LIBRARY_PATH again, but finds a library that is loaded by its name. */
void use_emulator(void)
{
    static const char *const variables[] = {"XDG_CACHE_HOME", "CUDA_HOME", "LD_LIBRARY_PATH"};
    require_cuda_toolkit();
    if (driver)
        return;
    for (int i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i], expect_exit(0, ON_EMULATOR "printenv %s | tr -d '\\n'", variables[i]).out, 1);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lib/libcuda.so.1", getenv("CUDA_HOME"));
    driver = dlopen(path, RTLD_NOW);
    assert_non_null(driver);
}

void *get_driver_symbol(const char *name)
{
    void *symbol = dlsym(driver, name);
    assert_non_null(symbol);
    return symbol;
}
