#include "core/text.h"
#include "harness/cases.h"
#include "harness/cli/command.h"
#include "harness/runs/label.h"
#include "harness/runs/variant_json.h"

static void write_kernel(FILE *out, const json_t *kernel)
{
    fprintf(out, "\n%s, %.0f variants\n  %s\n", format_case_label(kernel).text,
            get_number(kernel, "variants"), get_string(kernel, "summary"));
    EACH_ITEM (name, values, json_object_get(kernel, "axes")) {
        char line[128] = "";
        EACH_ITEM (value, values)
            append_text(line, sizeof line, "%s%s%s", *line ? ", " : "", axis_text_from_json(value).text,
                        json_equal(value, json_object_get(json_object_get(kernel, "default"), name)) ? "*"
                                                                                                     : "");
        enum axis axis = 0;
        fprintf(out, "    %-17s %-28s %s\n", name, line,
                axis_parse(name, &axis, &(struct error){}) ? get_axis_summary(axis) : "");
    }
}

static void write_list(FILE *out, const json_t *list)
{
    fprintf(out, "On the %s backend; * marks the default.\n", get_string(list, "backend"));
    EACH_ITEM (kernel, json_object_get(list, "kernels"))
        write_kernel(out, kernel);
}

static json_t *space_to_json(const struct space *space)
{
    json_t *axes = json_object();
    for (enum axis axis = 0; axis < AXES; axis++) {
        json_auto_t *values = json_array();
        for (int i = 0; i < space->offered[axis].count; i++) {
            struct variant requested_variant = space->variants[0];
            requested_variant.value[axis] = space->offered[axis].value[i];
            if (space_find_nearest(space, &requested_variant, 1U << axis) >= 0)
                json_array_append_new(values, axis_value_to_json(axis, requested_variant.value[axis]));
        }
        if (json_array_size(values))
            json_object_set(axes, get_axis_name(axis), values);
    }
    const struct qm_kernel *kernel = space->problem.kernel;
    json_t *entry = problem_to_json(&space->problem);
    SET_MEMBERS(entry, "{ss ss si so so}", "name", kernel->name, "summary", kernel->summary, "variants",
                space->count, "axes", axes, "default",
                variant_to_json(&space->problem, &space->variants[space_find_default(space)]));
    return entry;
}

static enum status_code run_list(struct options *options)
{
    struct error error;
    if (!parse_kernels(options, &error))
        return finish_command(options, nullptr, nullptr, &error);
    options->request.device.describe_only = true;
    [[gnu::cleanup(cases_close)]] struct cases cases;
    if (!cases_open(&cases, &options->request, &error))
        return finish_command(options, nullptr, nullptr, &error);
    json_t *list =
        json_pack("{si ss s[]}", "schema", SCHEMA, "backend", cases.device.backend->name, "kernels");
    for (int i = 0; i < cases.count; i++)
        json_array_append_new(json_object_get(list, "kernels"), space_to_json(&cases.spaces[i]));
    return finish_command(options, list, write_list, nullptr);
}

const struct command list_command = {
    .name = "list",
    .arguments = "[KERNEL...]",
    .max_arguments = INT_MAX,
    .summary = "Show kernels, their axes and the values of each",
    .details = "A GPU backend's axes are listed without a GPU. The default lattice is 16.\n\nExamples:\n"
               "  quarkmark list\n"
               "  quarkmark list landau-or --backend cuda --precision double",
    .options = {CASE_OPTIONS, &kernel_dir_option, DEVICE_OPTIONS, &set_option, &results_option},
    .distributed = true,
    .run = run_list,
};
