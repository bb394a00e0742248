/* What the public functions share: the context, and saving and restoring the caller's state. */
#ifndef HARNESS_API_CALL_H
#define HARNESS_API_CALL_H

#include "core/files/metadata.h"
#include "harness/api/quarkmark.h"
#include "harness/request.h"
#include "harness/support/settings.h"

#include <locale.h>

struct qm_context {
    struct topology topology;
    struct device device;
    int threads;
    struct request request;
    char *results;
    struct force_context *force_context; /* of the last force, or nullptr */
};

void release_force(struct qm_context *context);

/* The caller's settings, which a call changes for its own thread and then puts back. */
struct call {
    locale_t locale;
    int threads, dynamic;
    const struct device *bound_device;
    struct error error;
};

/* Numbers in files and settings have a decimal point whatever the caller's locale. */
struct call call_begin();

/* Sets the context's thread count and binds its device. */
bool call_bind_context(struct call *call, const struct qm_context *context);

enum qm_status call_end(const struct call *call, bool succeeded, struct qm_error *error);

#define REQUIRE_POINTER(pointer, error) ((pointer) || FAIL(error, CODE_BAD_INPUT, #pointer " is NULL"))

/* The case on this lattice, with no kernel or precision yet. */
bool make_base_problem(struct qm_context *context, const struct qm_lattice *lattice, struct problem *problem,
                       struct error *error);

/* Splits text such as "to=landau theta=1e-12", which may be nullptr. */
bool split_settings(const char *text, struct metadata *list, struct error *error);

/* Removes a setting that is one of `words`, and gives its index. If it is absent, `index` stays. */
bool extract_word_setting(struct metadata *list, const char *name, const char *const *words, int *index,
                          struct error *error);

/* Takes unconverged=refuse|keep, and parses the rest of `list` into `values`. */
[[nodiscard]] bool parse_job_settings(const struct setting *table, struct metadata *list, json_t *values,
                                      bool *keeps_unconverged, struct error *error);

#endif
