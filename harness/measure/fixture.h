/* The inputs of one case, the reference's results, and the device fields that all variants share. */
#ifndef HARNESS_MEASURE_FIXTURE_H
#define HARNESS_MEASURE_FIXTURE_H

#include "harness/measure/residency.h"

struct fixture_inputs {
    const struct field *gauge; /* NULL for generated links; borrowed */
    bool unit_links;
    uint64_t seed;
};

struct fixture {
    struct problem problem;
    struct fixture_inputs inputs;
    struct qm_application application;
    double reference_seconds;
    double scale[MAX_FIELDS];         /* the RMS of each expected output */
    double min_scale[MAX_REDUCTIONS]; /* of each reduction; 0 until the first check */

    struct device_field fields[MAX_FIELDS];
    bool holds_input[MAX_FIELDS];
    struct variant reference_variant; /* whose open axes the reference ran with */
    struct bound_kernel bound_kernel;
    struct host_fields host;      /* unused while the fields reside on the device */
    double phase_seconds[PHASES]; /* the seconds of each, in the last applications */
    bool blank;
    int applications; /* since the fields were filled */
};

struct check {
    double error; /* the largest difference from the reference, over the reference's RMS */
    int64_t borderline;
};

double get_problem_tolerance(const struct problem *problem);

/* Host memory of a fixture with this plan loaded. */
int64_t count_fixture_host_bytes(const struct plan *plan, bool has_gauge);

/* Makes the inputs and runs the reference. Close it after a failure too; a zeroed one may be closed. */
bool fixture_open(struct fixture *fixture, const struct problem *problem, struct fixture_inputs inputs,
                  struct error *error);

/* A fixture with constant fields and no reference, for timing only. */
void fixture_open_blank(struct fixture *fixture, const struct problem *problem);
void fixture_close(struct fixture *fixture);

/* Binds a variant. Its fields are filled when they are needed. */
void fixture_load(struct fixture *fixture, const struct variant *variant, struct program *program);

/* Applies the loaded variant to fresh inputs and NaN-filled outputs, and compares with the reference. */
bool fixture_verify(struct fixture *fixture, struct check *check, struct error *error);

/* Fills the fields of the loaded variant, untimed. */
bool fixture_fill(struct fixture *fixture, struct error *error);

/* Applies the loaded variant, from wherever the fields reside. `seconds` may be NULL. */
bool fixture_apply(struct fixture *fixture, int repeats, double *seconds, struct error *error);

/* The most applications that one sample may hold. */
int get_max_repeats(const struct fixture *fixture);

/* The time of one application, averaged over `repeats`. */
bool fixture_sample(struct fixture *fixture, int repeats, double *seconds, struct error *error);

#endif
