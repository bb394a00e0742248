#include "tests/support/bench.h"

#include "core/random.h"
#include "variants/compile/source.h"

#include <stdio.h>

struct device make_mock_device(const struct backend *backend)
{
    return (struct device){
        .backend = backend,
        .threads = 2,
        .has_doubles = true,
        .has_streaming_stores = true,
        .vector_bytes = 64,
        .max_block = INT_MAX,
        .memory_bytes = INT64_MAX,
        .max_buffer_bytes = INT64_MAX,
        .shared_bytes = INT64_MAX,
        .max_texels = INT64_MAX,
        .cache_bytes = 32 << 20,
    };
}

const struct qm_kernel *get_built_in_kernel(const char *name)
{
    const struct qm_kernel *kernel = nullptr;
    ASSERT_OK(kernel = find_kernel(name, &error));
    return kernel;
}

void bench_open(struct bench *bench, const struct backend *backend, int threads, const char *kernel,
                struct lattice lattice, enum precision precision)
{
    bench_open_kernel(bench, backend, threads, get_built_in_kernel(kernel), lattice, precision);
}

void bench_open_kernel(struct bench *bench, const struct backend *backend, int threads,
                       const struct qm_kernel *kernel, struct lattice lattice, enum precision precision)
{
    *bench = (struct bench){};
    const struct device_request request = {.threads = threads};
    const struct problem problem = {kernel, lattice, 3, precision, &bench->device};
    ASSERT_OK(topology_load(&bench->topology, &error) &&
              device_open(&bench->device, backend, &bench->topology, &request, &error) &&
              space_make(&bench->space, &problem, nullptr, &error) &&
              fixture_open(&bench->fixture, &problem, (struct fixture_inputs){.seed = 1}, &error));
}

static void unload_variant(struct bench *bench)
{
    if (bench->program)
        bench->device.backend->release(&bench->device, bench->program);
}

void bench_load(struct bench *bench, const struct variant *variant)
{
    const struct plan plan = plan_make(&bench->space.problem, variant);
    unload_variant(bench);
    ASSERT_OK(bench->program = variant_compile(&plan, &error));
    fixture_load(&bench->fixture, variant, bench->program);
}

void bench_close(struct bench *bench)
{
    unload_variant(bench);
    fixture_close(&bench->fixture);
    space_free(&bench->space);
    device_close(&bench->device);
    /* Threads and processes that this thread starts would inherit its affinity. */
    hwloc_set_cpubind(bench->topology.machine, bench->topology.allowed, HWLOC_CPUBIND_THREAD);
    topology_free(&bench->topology);
}

struct field make_random_links(struct lattice lattice, int colors, uint64_t seed)
{
    struct field links = make_gauge_field(lattice, colors);
    ASSERT_OK(field_allocate(&links, &error));
    field_randomize(&links, seed, PURPOSE_FIELD);
    return links;
}

void read_sample(const char *name, struct gauge_file *file)
{
    char path[256];
    snprintf(path, sizeof path, "gauge-files/%s", name);
    ASSERT_OK(gauge_read(get_test_data_path(path), &(const struct gauge_reading){}, file, &error));
}
