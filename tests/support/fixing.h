/* Small fields for the tests of `gauge fix`. They share one lattice, and so their compiled kernels. */
#ifndef TESTS_SUPPORT_FIXING_H
#define TESTS_SUPPORT_FIXING_H

#include "tests/support/bench.h"
#include "tests/support/runs.h"

#define FIX "quarkmark gauge fix --backend cpu --threads 1 --json "

static inline void generate_small_field(const char *name, int seed, const char *options)
{
    expect_exit(0,
                "quarkmark gauge generate --backend cpu --threads 1 --force --lattice 4 --sweeps 20 "
                "--overrelax 0 %s --seed %d %s",
                name, seed, *options ? options : "--beta 5.7");
}

/* Free it with gauge_file_free. */
static inline struct gauge_file read_gauge_file(const char *name)
{
    struct gauge_file file;
    ASSERT_OK(gauge_read(name, &(struct gauge_reading){}, &file, &error));
    return file;
}

#endif
