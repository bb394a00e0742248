#include "harness/jobs/text.h"

#include "core/text.h"
#include "harness/runs/label.h"
#include "harness/support/settings.h"

void write_device(FILE *out, const json_t *device)
{
    char line[4 * NAME_SIZE] = "";
    append_text(line, sizeof line, "%s: %s, %s", get_string(device, "backend"), get_string(device, "name"),
                get_string(device, "target"));
    if (json_object_get(device, "threads"))
        append_text(line, sizeof line, ", %.0f thread%s", get_number(device, "threads"),
                    get_number(device, "threads") == 1 ? "" : "s");
    append_text(line, sizeof line, ", %s%s%s", get_string(device, "compiler"),
                *get_string(device, "driver") ? ", " : "", get_string(device, "driver"));
    write_escaped(out, MARKUP_TEXT, line);
    fprintf(out, "%s\n",
            *get_string(device, "driver") && !get_boolean(device, "is_gpu") ? " (not a GPU)" : "");
}

void write_settings(FILE *out, const json_t *settings)
{
    EACH_ITEM (name, value, settings) {
        fprintf(out, "  %-18s ", name);
        write_escaped(out, MARKUP_TEXT, format_setting_value(value).text);
        fputc('\n', out);
    }
}

void write_tuning(FILE *out, const json_t *tuning)
{
    if (tuning)
        fprintf(out, "Tuned among %zu candidates in %s; %s.\n", get_array_size(tuning, "candidates"),
                format_seconds(get_number(tuning, "seconds")).text,
                get_boolean(tuning, "recorded")
                    ? "recorded"
                    : "not recorded, since what is in use is no slower or time ran out");
}

void write_job_record(FILE *out, const json_t *record, const char *goal)
{
    fprintf(out, "%s on ", format_case_label(record).text);
    write_device(out, json_object_get(record, "device"));
    write_settings(out, json_object_get(record, "settings"));
    fprintf(out, "  %s %s", format_seconds(get_number(json_object_get(record, "best"), "seconds")).text,
            goal);
    if (json_is_number(json_object_get(record, "gain")))
        fprintf(out, "; %.2f times the default's speed", get_number(record, "gain"));
    fputs(".\n", out);
}
