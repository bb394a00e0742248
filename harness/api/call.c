#include "harness/api/call.h"

#include "core/io/filesystem.h"
#include "harness/api/array.h"
#include "harness/process/comm.h"
#include "harness/support/parse.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static_assert((int)QM_BAD_INPUT == CODE_BAD_INPUT && (int)QM_FAILED == CODE_WRONG &&
                  (int)QM_INCONCLUSIVE == CODE_INCONCLUSIVE && (int)QM_UNAVAILABLE == CODE_UNAVAILABLE,
              "enum qm_status must match enum status_code");

enum { MAX_THREADS = 4096 };

const char *qm_version()
{
    return QUARKMARK_VERSION;
}

struct call call_begin()
{
    reserve_standard_descriptors();
    const struct call call = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)),
                              .threads = omp_get_max_threads(),
                              .dynamic = omp_get_dynamic()};
    omp_set_dynamic(0);
    return call;
}

enum qm_status call_end(const struct call *call, bool succeeded, struct qm_error *error)
{
    if (call->bound_device)
        unbind_device(call->bound_device);
    omp_set_dynamic(call->dynamic);
    omp_set_num_threads(call->threads);
    const locale_t c_locale = uselocale(call->locale);
    if (c_locale != call->locale)
        freelocale(c_locale);
    if (error)
        snprintf(error->message, sizeof error->message, "%s", succeeded ? "" : call->error.message);
    return succeeded ? QM_OK : (enum qm_status)call->error.status_code;
}

/* Inside a parallel region, or under a thread limit, OpenMP starts fewer than it is asked for. */
static int count_team_threads()
{
    int size = 0;
#pragma omp parallel reduction(+ : size)
    size++;
    return size;
}

/* A kernel's sites are partitioned in advance, so a smaller team would leave some of them out. */
bool call_bind_context(struct call *call, const struct qm_context *context)
{
    if (!REQUIRE_POINTER(context, &call->error) || !bind_device(&context->device, &call->error))
        return false;
    call->bound_device = &context->device;
    omp_set_num_threads(context->threads);
    const int started = count_team_threads();
    return started == context->threads || FAIL(&call->error, CODE_UNAVAILABLE,
                                               "the context needs %d threads, but OpenMP starts %d here: "
                                               "call from outside any parallel region, or open it with fewer",
                                               context->threads, started);
}

static bool open_context(struct call *call, const struct qm_options *options, struct qm_context *context)
{
    struct error *error = &call->error;
    if (options->threads < 0 || options->threads > MAX_THREADS || options->device < 0)
        return FAIL(error, CODE_BAD_INPUT, "threads is from 0 to %d, and device is not negative",
                    MAX_THREADS);
    if (options->results && !(context->results = strdup(options->results)))
        return OUT_OF_MEMORY(error);
    context->threads = options->threads ? options->threads : count_team_threads();
    context->request =
        (struct request){.seed = DEFAULT_SEED, .deadline = INFINITY, .results = context->results};
    const struct device_request requested = {.index = options->device,
                                             .threads = context->threads,
                                             .compiler = options->cc,
                                             .flags = options->cflags};
    const struct backend *backend =
        options->backend ? find_backend(options->backend, error) : get_default_backend();
    if (!backend || !call_bind_context(call, context) || !topology_load(&context->topology, error))
        return false;
    context->topology.floating = !options->pin;
    return comm_open_device(&context->device, backend, &context->topology, &requested, error);
}

enum qm_status qm_open(const struct qm_options *options, struct qm_context **context, struct qm_error *error)
{
    struct call call = call_begin();
    const bool opened = REQUIRE_POINTER(context, &call.error) &&
                        (*context = allocate_zeroed(1, sizeof **context, &call.error)) &&
                        open_context(&call, options ? options : &(struct qm_options){}, *context);
    if (!opened && context) {
        call.bound_device = nullptr;
        qm_close(*context);
        *context = nullptr;
    }
    return call_end(&call, opened, error);
}

void qm_close(struct qm_context *context)
{
    if (!context)
        return;
    /* If the driver has failed there is nothing to report to, and the rest is released all the same. */
    (void)bind_device(&context->device, &(struct error){});
    release_force(context);
    device_close(&context->device);
    topology_free(&context->topology);
    free(context->results);
    free(context);
}

bool make_base_problem(struct qm_context *context, const struct qm_lattice *lattice, struct problem *problem,
                       struct error *error)
{
    struct field links;
    if (!make_links_field(lattice, &links, error))
        return false;
    *problem = (struct problem){.lattice = links.lattice, .colors = links.colors, .device = &context->device};
    return true;
}

bool split_settings(const char *text, struct metadata *list, struct error *error)
{
    static const char spaces[] = " \t\r\n";
    for (size_t length = 0; text && *(text += strspn(text, spaces)); text += length) {
        length = strcspn(text, spaces);
        const size_t name_length = strcspn(text, "=");
        char name[ITEM_SIZE];
        if (name_length == 0 || name_length >= MIN(length, sizeof name))
            return FAIL(error, CODE_BAD_INPUT, "'%.*s': settings are NAME=VALUE, with spaces between them",
                        (int)MIN(length, sizeof name), text);
        snprintf(name, sizeof name, "%.*s", (int)name_length, text);
        if (!metadata_set(list, name, error, "%.*s", (int)(length - name_length - 1), text + name_length + 1))
            return false;
    }
    return true;
}

bool extract_word_setting(struct metadata *list, const char *name, const char *const *words, int *index,
                          struct error *error)
{
    const char *text = metadata_get(list, name);
    if (text && !parse_word(text, words, index, error))
        return FAIL_WITH_PREFIX(error, "%s=%.60s", name, text);
    metadata_remove(list, name);
    return true;
}

bool parse_job_settings(const struct setting *table, struct metadata *list, json_t *values,
                        bool *keeps_unconverged, struct error *error)
{
    int index = 0;
    if (!extract_word_setting(list, "unconverged", (const char *[]){"refuse", "keep", nullptr}, &index,
                              error))
        return false;
    *keeps_unconverged = index == 1;
    for (int i = 0; i < list->count; i++) {
        const struct metadata_entry entry = list->entries[i];
        if (!parse_named_setting(table, entry.key, entry.value, values, error))
            return FAIL_WITH_PREFIX(error, "%s=%.60s", entry.key, entry.value);
    }
    return true;
}
