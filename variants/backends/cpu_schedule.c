#include "variants/backends/cpu_schedule.h"

#include "variants/backends/system_compiler.h"
#include "variants/kernel.h"

#include <omp.h>
#include <string.h>

/* The wavefront alternates between the parities after this many outer sites. */
enum { WAVE_ITEMS = 16 };
enum { MIN_CHUNK_ITEMS = 8 };

typedef void cpu_entry(const struct arguments *arguments, void *const *buffers, double *partials,
                       unsigned long long first, unsigned long long last);

struct worker {
    cpu_entry *entry;
    const struct launch_batch *batch;
    int index;
    void *buffers[MAX_LAUNCHES][MAX_SOURCES + MAX_TARGETS + 1];
};

static double *get_partials(const struct worker *worker, int64_t slice)
{
    const struct grid *grid = &worker->batch->grid;
    return (double *)worker->batch->partials->handle +
           (slice * grid->chunks + worker->index) * grid->chunk_partials;
}

static void run_items(const struct worker *worker, int launch, int64_t slice, int64_t first, int64_t last)
{
    if (first < last)
        worker->entry(&worker->batch->launches[launch].arguments, worker->buffers[launch],
                      get_partials(worker, slice), (unsigned long long)first, (unsigned long long)last);
}

/* A thread owns one run of outer sites. It takes each tile of a slice through all of its slices in turn. */
static void run_tiles(const struct worker *worker, int launch)
{
    const struct grid *grid = &worker->batch->grid;
    const int64_t size = grid->slice_items;
    const int64_t first = grid->slices * size * worker->index / grid->chunks;
    const int64_t last = grid->slices * size * (worker->index + 1) / grid->chunks;
    for (int64_t t = 0; grid->chunk_partials && !grid->has_workspace && t < grid->slices; t++)
        memset(get_partials(worker, t), 0, (size_t)grid->chunk_partials * sizeof(double));
    for (int64_t tile = 0; tile < size; tile += grid->tile_items)
        for (int64_t t = first / size; t * size < last; t++)
            run_items(worker, launch, t, MAX(first, t * size + tile),
                      MIN(last, t * size + MIN(size, tile + grid->tile_items)));
#pragma omp barrier
}

/* Both parities in one pass. An odd site is ready once the even sites of its own slice, and the two beside it
 * in time, are done, so it follows one slice behind while their links are still in cache. A thread's first
 * and last odd slices touch another thread's, and wait for a barrier. */
static void run_wavefront(const struct worker *worker)
{
    const struct grid *grid = &worker->batch->grid;
    const int64_t size = grid->slice_items;
    const int64_t first = grid->slices * worker->index / grid->chunks;
    const int64_t last = grid->slices * (worker->index + 1) / grid->chunks;
    for (int64_t t = first; t < last; t++)
        for (int64_t item = t * size; item < (t + 1) * size; item += WAVE_ITEMS) {
            const int64_t end = MIN(item + WAVE_ITEMS, (t + 1) * size);
            run_items(worker, 0, t, item, end);
            if (t >= first + 2)
                run_items(worker, 1, t - 1, item - size, end - size);
        }
#pragma omp barrier
    if (last - first > 1)
        run_items(worker, 1, last - 1, (last - 1) * size, last * size);
    if (last > first)
        run_items(worker, 1, first, first * size, (first + 1) * size);
#pragma omp barrier
}

/* The threads share each needed slice, and finish with one before the next, so it stays in their caches. Only
 * a kernel whose result on a slice does not depend on the others' progress is run so. */
static void run_needed_slices(const struct worker *worker, int repeats)
{
    const struct launch_batch *batch = worker->batch;
    const int64_t size = batch->grid.slice_items;
    for (int64_t t = 0; t < batch->grid.slices; t++)
        for (int n = 0; batch->needed_slices[t] && n < repeats * batch->launch_count; n++) {
            run_items(worker, n % batch->launch_count, t,
                      t * size + size * worker->index / batch->grid.chunks,
                      t * size + size * (worker->index + 1) / batch->grid.chunks);
#pragma omp barrier
        }
}

static void run_application(const struct worker *worker)
{
    if (worker->batch->grid.traversal == TRAVERSAL_WAVEFRONT && worker->batch->launch_count == 2)
        run_wavefront(worker);
    else
        for (int launch = 0; launch < worker->batch->launch_count; launch++)
            run_tiles(worker, launch);
}

bool cpu_submit(const struct device *, const struct launch_batch *batch, struct error *)
{
    struct worker worker = {.entry = (cpu_entry *)batch->program->entry, .batch = batch};
    for (int k = 0; k < batch->launch_count; k++) {
        for (int i = 0; i < batch->source_count; i++)
            worker.buffers[k][i] = batch->launches[k].sources[i].buffer->handle;
        for (int i = 0; i < batch->target_count; i++)
            worker.buffers[k][MAX_SOURCES + i] = batch->launches[k].targets[i]->handle;
        worker.buffers[k][MAX_SOURCES + MAX_TARGETS] = batch->table->handle;
    }
    /* A small chunk of a slice does not amortize its barrier. */
    const bool by_slices =
        batch->needed_slices && batch->grid.slice_items >= MIN_CHUNK_ITEMS * batch->grid.chunks;
    /* Each thread reads the clock, since one alone might start late and miss the others' work. */
    double start = 1e300;
    double end = 0;
#pragma omp parallel num_threads((int)batch->grid.chunks) firstprivate(worker) reduction(min : start)        \
    reduction(max : end)
    {
        worker.index = omp_get_thread_num();
#pragma omp barrier
        start = get_time();
        if (by_slices)
            run_needed_slices(&worker, batch->repeats);
        for (int repeat = 0; !by_slices && repeat < batch->repeats; repeat++)
            run_application(&worker);
        end = get_time();
    }
    if (batch->seconds)
        *batch->seconds += end - start;
    return true;
}
