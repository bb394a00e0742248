/* Running variants inside a test, without the command. */
#ifndef TESTS_SUPPORT_BENCH_H
#define TESTS_SUPPORT_BENCH_H

#include "tests/support/support.h"

#include "harness/cases.h"
#include "harness/measure/fixture.h"

/* A device that is never opened, for enumerating and planning variants. Its vectors have 64 bytes, and it has
 * no limits. */
struct device make_mock_device(const struct backend *backend);

/* An open device, with one variant at a time loaded into a fixture of random links. */
struct bench {
    struct topology topology;
    struct device device;
    struct space space;
    struct fixture fixture;
    struct program *program;
};

void bench_open(struct bench *bench, const struct backend *backend, int threads, const char *kernel,
                struct lattice lattice, enum precision precision);
void bench_open_kernel(struct bench *bench, const struct backend *backend, int threads,
                       const struct qm_kernel *kernel, struct lattice lattice, enum precision precision);
void bench_load(struct bench *bench, const struct variant *variant);
void bench_close(struct bench *bench);

const struct qm_kernel *get_built_in_kernel(const char *name);

/* Free it with field_free. */
struct field make_random_links(struct lattice lattice, int colors, uint64_t seed);

/* Reads a file of the test data, or skips the test. Free it with gauge_file_free. */
void read_sample(const char *name, struct gauge_file *file);

#endif
