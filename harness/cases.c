#include "harness/cases.h"

#include "core/random.h"

#include "harness/measure/residency.h"
#include "harness/process/comm.h"
#include "harness/runs/label.h"
#include "harness/runs/phases.h"
#include "harness/support/parse.h"
#include "kernels/list.h"

#include <inttypes.h>
#include <stdlib.h>

const struct qm_kernel *find_kernel(const char *name, struct error *error)
{
    return find_kernel_with_plugins(nullptr, name, error);
}

struct gauge_reading get_requested_reading(const struct request *request)
{
    return (struct gauge_reading){.lattice = request->lattice_count ? request->lattices : nullptr,
                                  .ignore_checksum = request->ignore_checksum,
                                  .format = request->gauge_format};
}

static bool read_shape_from_gauge(struct cases *cases, struct request *request, struct error *error)
{
    const struct gauge_reading reading = get_requested_reading(request);
    if (request->lattice_count > 1 || request->unit_links)
        return FAIL(error, CODE_BAD_INPUT, "--gauge gives the lattice and the links, so it takes no %s",
                    request->unit_links ? "--links unit" : "list of lattices");
    if (!gauge_read_header(request->gauge_path, &reading, &cases->gauge, error))
        return false;
    const struct field *links = &cases->gauge.links;
    if (request->colors.count && (request->colors.count > 1 || request->colors.value[0] != links->colors))
        return FAIL(error, CODE_BAD_INPUT, "%s holds %s links, which --group contradicts",
                    request->gauge_path, get_group_name(links->colors));
    request->lattices[0] = links->lattice;
    request->lattice_count = 1;
    values_add(&request->colors, links->colors);
    return true;
}

void report_gauge_warnings(const struct observer *observer, const char *path, const struct gauge_file *file)
{
    for (int i = 0; i < file->warning_count; i++) {
        struct error line;
        set_error(&line, CODE_SUCCESS, "%s: warning: %s", path, file->warnings[i]);
        observer_notify(observer, line.message);
    }
}

bool cases_read_gauge(struct cases *cases, const struct request *request, struct error *error)
{
    if (!request->gauge_path)
        return true;
    const struct field shape = cases->gauge.links;
    const struct gauge_reading reading = get_requested_reading(request);
    gauge_file_free(&cases->gauge);
    if (!gauge_read(request->gauge_path, &reading, &cases->gauge, error))
        return false;
    if (!is_same_lattice(shape.lattice, cases->gauge.links.lattice) ||
        shape.colors != cases->gauge.links.colors)
        return FAIL(error, CODE_BAD_INPUT, "%s changed while it was being read", request->gauge_path);
    report_gauge_warnings(&request->observer, request->gauge_path, &cases->gauge);
    return project_periodic_links(&cases->gauge, error) || FAIL_WITH_PREFIX(error, "%s", request->gauge_path);
}

bool cases_load_links(struct cases *cases, const struct request *request, struct error *error)
{
    struct field *links = &cases->gauge.links;
    if (request->gauge_path)
        return cases_read_gauge(cases, request, error);
    if (!field_allocate(links, error))
        return false;
    if (request->unit_links)
        field_set_unit(links);
    else
        field_randomize(links, request->seed, PURPOSE_FIELD);
    return true;
}

static void apply_defaults(struct request *request)
{
    if (request->kernel_count == 0)
        for (; request->kernel_count < request->plugins.count; request->kernel_count++)
            request->kernels[request->kernel_count] = request->plugins.list[request->kernel_count];
    if (request->kernel_count == 0)
        for (; kernel_list[request->kernel_count]; request->kernel_count++)
            request->kernels[request->kernel_count] = kernel_list[request->kernel_count];
    if (request->lattice_count == 0)
        request->lattices[request->lattice_count++] = (struct lattice){{16, 16, 16, 16}};
    if (request->colors.count == 0)
        values_add(&request->colors, 3);
    if (request->precisions.count == 0)
        values_add(&request->precisions, PRECISION_SINGLE);
    if (request->residencies.count == 0)
        values_add(&request->residencies, RESIDENCY_DEVICE);
}

/* Whether the problem's kernel, group and precision each occur in some combination of the request that
 * exists. Lists of kernels and of precisions may then be crossed, though not every kernel has every
 * precision. */
static bool is_covered_by_other_cases(const struct request *request, const struct problem *problem)
{
    bool has_kernel = false;
    bool has_group = false;
    bool has_precision = false;
    const struct axis_values *groups = &request->colors;
    const struct axis_values *precisions = &request->precisions;
    for (int k = 0; k < request->kernel_count; k++)
        for (int i = 0; i < groups->count * precisions->count; i++) {
            const struct problem other = {.kernel = request->kernels[k],
                                          .colors = groups->value[i % groups->count],
                                          .precision = (enum precision)precisions->value[i / groups->count]};
            if (!check_group_and_precision(&other, &(struct error){}))
                continue;
            has_kernel |= other.kernel == problem->kernel;
            has_group |= other.colors == problem->colors;
            has_precision |= other.precision == problem->precision;
        }
    return has_kernel && has_group && has_precision;
}

/* A kernel that was not named is left out where it does not apply. */
static bool make_spaces(struct cases *cases, const struct request *request, bool named, struct error *error)
{
    const int total = request->kernel_count * request->lattice_count * request->colors.count *
                      request->precisions.count * request->residencies.count;
    cases->spaces = allocate_zeroed((size_t)total, sizeof *cases->spaces, error);
    for (int i = 0; cases->spaces && i < total; i++) {
        struct problem problem = {.device = &cases->device, .named = &cases->named};
        problem.residency = (enum residency)request->residencies.value[i % request->residencies.count];
        int rest = i / request->residencies.count;
        problem.precision = (enum precision)request->precisions.value[rest % request->precisions.count];
        rest /= request->precisions.count;
        problem.colors = request->colors.value[rest % request->colors.count];
        rest /= request->colors.count;
        problem.lattice = request->lattices[rest % request->lattice_count];
        problem.kernel = request->kernels[rest / request->lattice_count];
        const bool exists = check_group_and_precision(&problem, error);
        if (exists && check_residency_support(&problem, error) &&
            space_make(&cases->spaces[cases->count], &problem, &request->restriction, error)) {
            cases->count++;
            continue;
        }
        prefix_error(error, "%s", format_problem_label(&problem).text);
        if (named && !exists && is_covered_by_other_cases(request, &problem)) {
            prefix_error(error, "left out");
            observer_notify(&request->observer, error->message);
            continue;
        }
        if (named || error->status_code != CODE_BAD_INPUT)
            return false;
        if (!kernel_is_distributed(problem.kernel) && comm_get_size() > 1 && request->kernel_count > 1 &&
            i % (total / request->kernel_count) == 0)
            observer_notify(&request->observer, error->message);
    }
    return cases->count > 0;
}

/* A value that no case can take is an error, even if the list holds valid ones. The fixed value of an
 * unlisted axis, such as load=global on the CPU, is accepted. */
static bool check_restriction(const struct cases *cases, const struct restriction *restriction,
                              struct error *error)
{
    for (enum axis axis = 0; axis < AXES; axis++) {
        struct axis_values usable = {};
        bool listed = false;
        for (const struct space *space = cases->spaces; space < cases->spaces + cases->count; space++) {
            listed |= space->offered[axis].count > 0;
            for (int i = 0; i < space->offered[axis].count; i++)
                values_add(&usable, space->offered[axis].value[i]);
        }
        if (!listed)
            values_add(&usable, cases->spaces[0].variants[0].value[axis]);
        for (int i = 0; i < restriction->allowed[axis].count; i++) {
            const int value = restriction->allowed[axis].value[i];
            if (values_contain(&usable, value))
                continue;
            if (listed)
                set_error(error, CODE_BAD_INPUT, "%s is one of %s", get_axis_name(axis),
                          format_axis_values(axis, &usable).text);
            else
                set_error(error, CODE_BAD_INPUT,
                          "%s has no axis %s on the %s backend; `quarkmark list` shows its axes",
                          cases->spaces[0].problem.kernel->name, get_axis_name(axis),
                          cases->device.backend->name);
            return FAIL_WITH_PREFIX(error, "--set %s=%s", get_axis_name(axis),
                                    format_axis_value(axis, value).text);
        }
    }
    return true;
}

/* `filled` receives the request with its defaults. */
static bool open_device(struct cases *cases, const struct request *request, struct request *filled,
                        struct error *error)
{
    *cases = (struct cases){.named = request->restriction};
    *filled = *request;
    const struct backend *backend = request->backend ? request->backend : get_default_backend();
    if (backend->gpu_shaped && !backend->by_directives && (request->device.compiler || request->device.flags))
        return FAIL(error, CODE_BAD_INPUT, "--cc and --cflags apply to the cpu and offload backends, not %s",
                    backend->name);
    if (!topology_load(&cases->topology, error) ||
        !comm_open_device(&cases->device, backend, &cases->topology, &request->device, error) ||
        (request->gauge_path && !read_shape_from_gauge(cases, filled, error)))
        return false;
    apply_defaults(filled);
    for (int i = 0; i < filled->lattice_count; i++)
        if (!lattice_check_split(filled->lattices[i], error))
            return false;
    cases->base_problem = (struct problem){nullptr, filled->lattices[0], filled->colors.value[0],
                                           (enum precision)filled->precisions.value[0], &cases->device};
    cases->base_problem_count = filled->lattice_count * filled->colors.count * filled->precisions.count;
    return true;
}

bool cases_open_device(struct cases *cases, const struct request *request, struct error *error)
{
    return open_device(cases, request, &(struct request){}, error);
}

bool cases_open(struct cases *cases, const struct request *request, struct error *error)
{
    struct request filled;
    return open_device(cases, request, &filled, error) &&
           make_spaces(cases, &filled, request->kernel_count > 0, error) &&
           check_restriction(cases, &request->restriction, error);
}

void cases_close(struct cases *cases)
{
    for (int i = 0; i < cases->count; i++)
        space_free(&cases->spaces[i]);
    free(cases->spaces);
    gauge_file_free(&cases->gauge);
    device_close(&cases->device);
    topology_free(&cases->topology);
}

json_t *describe_links(const struct cases *cases, const struct request *request)
{
    if (!request->gauge_path)
        return json_pack("{ss}", "kind", request->unit_links ? "unit" : "random");
    return json_pack("{ss so so so}", "kind", "file", "name", make_json_string(basename(request->gauge_path)),
                     "fingerprint",
                     json_sprintf("%016" PRIx64, compute_gauge_fingerprint(&cases->gauge.links)), "plaquette",
                     make_json_number(cases->gauge.plaquette.mean));
}

bool request_case(struct request *request, const json_t *entry, struct error *error)
{
    const char *precisions[PRECISION_HALF + 2] = {nullptr};
    for (enum precision precision = 0; precision <= PRECISION_HALF; precision++)
        precisions[precision] = get_precision_name(precision);
    request->kernel_count = request->lattice_count = request->colors.count = request->precisions.count = 1;
    get_lattice(entry, "lattice", &request->lattices[0]);
    request->colors.value[0] = has_string(entry, "group", get_group_name(2)) ? 2 : 3;
    if (!has_string(entry, "group", get_group_name(request->colors.value[0])))
        return FAIL(error, CODE_BAD_INPUT, "there is no group '%s'", get_string(entry, "group"));
    if (!parse_word(get_string(entry, "precision"), precisions, &request->precisions.value[0], error))
        return FAIL_WITH_PREFIX(error, "the case's precision");
    request->residencies = (struct axis_values){};
    if (*get_string(entry, "residency") &&
        !residencies_parse(get_string(entry, "residency"), &request->residencies, error))
        return FAIL_WITH_PREFIX(error, "the case's residency");
    return (request->kernels[0] =
                find_kernel_with_plugins(&request->plugins, get_string(entry, "kernel"), error)) != nullptr;
}
