#include "harness/runs/exit_status.h"

#include "harness/runs/label.h"

int count_status(const json_t *entry, const char *status)
{
    int count = 0;
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        count += has_string(variant, "status", status);
    return count;
}

static const char *find_first_reason(const json_t *entry, const char *status)
{
    EACH_ITEM (variant, json_object_get(entry, "variants"))
        if (has_string(variant, "status", status))
            return get_string(variant, "reason");
    return "";
}

static void compute_case_status(const json_t *entry, bool is_tuning, struct error *error)
{
    const int tried_count = (int)get_array_size(entry, "variants");
    const int wrong_count = count_status(entry, "wrong");
    const int failed_count = count_status(entry, "failed");
    if (wrong_count + failed_count > 0)
        set_error(error, CODE_WRONG, "of %d variants, %d wrong and %d failed; the first: %s", tried_count,
                  wrong_count, failed_count, find_first_reason(entry, wrong_count ? "wrong" : "failed"));
    else if (!get_boolean(entry, "complete") &&
             !(is_tuning && json_is_object(json_object_get(entry, "best"))))
        set_error(error, CODE_INCONCLUSIVE, "the budget ran out after %d variants", tried_count);
    else if (count_status(entry, "ok") == 0)
        set_error(error, CODE_UNAVAILABLE, "every variant was skipped; the first %s",
                  find_first_reason(entry, "skipped"));
}

void compute_run_status(const json_t *run, struct error *error)
{
    *error = (struct error){};
    EACH_ITEM (entry, json_object_get(run, "cases")) {
        struct error case_error = {};
        compute_case_status(entry, has_string(run, "command", "tune"), &case_error);
        prefix_error(&case_error, "%s", format_case_label(entry).text);
        keep_worse_error(error, &case_error);
    }
}
