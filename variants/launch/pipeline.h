/* An algorithm's kernels, fields and device scalars. The pipeline compiles, allocates, counts and frees them,
 * and submits launches to the device's queue without waiting. The algorithm names its stages and fields by
 * small integers. */
#ifndef VARIANTS_LAUNCH_PIPELINE_H
#define VARIANTS_LAUNCH_PIPELINE_H

#include "variants/launch/scalar_unit.h"

constexpr int MAX_STAGES = 24;
constexpr int MAX_PIPELINE_FIELDS = 160;

/* The axes that all kernels on a field must share. */
constexpr unsigned STORAGE_AXES =
    1U << AXIS_LAYOUT | 1U << AXIS_RECON | 1U << AXIS_LANES | 1U << AXIS_LOAD_WIDTH;
constexpr unsigned EVERY_AXIS = ~0U;

struct stage {
    struct qm_kernel kernel; /* with no source if the stage is not defined */
    struct bound_kernel bound_kernel;
    int fields[MAX_FIELDS];
};

/* All zero is empty. It points into itself, so it must not move once it has a stage. */
struct pipeline {
    const struct device *device;
    struct stage stages[MAX_STAGES];
    struct device_field fields[MAX_PIPELINE_FIELDS];
    struct scalar_unit scalars;
};

struct stage_definition {
    struct qm_kernel kernel;
    int fields[MAX_FIELDS]; /* the pipeline's field for each of the kernel's */
    /* The stage's variant agrees with the model on these axes, as bits, as far as it has them. It is
     * otherwise the kernel's default, with loads by the global path. */
    unsigned shared_axes;
};

/* A field that has no storage yet is declared as this stage stores it. */
[[nodiscard]] bool pipeline_add_stage(struct pipeline *pipeline, int index,
                                      const struct stage_definition *definition, struct problem problem,
                                      const struct variant *model, struct error *error);

static inline const struct plan *get_stage_plan(const struct pipeline *pipeline, int stage)
{
    return &pipeline->stages[stage].bound_kernel.plan;
}

static inline bool has_stage(const struct pipeline *pipeline, int stage)
{
    return pipeline->stages[stage].kernel.source != nullptr;
}

/* Sets or changes how a field is stored. Its contents are undefined until it is written or cleared. */
void pipeline_declare_field(struct pipeline *pipeline, int field, const struct storage *storage);

/* One rank's device memory, once everything that is declared is allocated. */
int64_t count_pipeline_bytes(const struct pipeline *pipeline);

/* Compiles the stages in parallel. */
[[nodiscard]] bool pipeline_compile(struct pipeline *pipeline, struct error *error);

/* Allocates the partial sums and halo buffers of `count` stages from `first`. */
[[nodiscard]] bool pipeline_prepare(struct pipeline *pipeline, int first, int count, struct error *error);

/* Fills with zeros each declared field that has no memory yet. */
[[nodiscard]] bool pipeline_allocate_fields(struct pipeline *pipeline, struct error *error);

/* A null `from` stands for zeros. In both, all ranks succeed or none. */
[[nodiscard]] bool pipeline_write_field(struct pipeline *pipeline, int field, const struct field *from,
                                        struct error *error);
[[nodiscard]] bool pipeline_read_field(const struct pipeline *pipeline, int field, struct field *to,
                                       struct error *error);

/* Frees it and withdraws its declaration. */
void pipeline_free_field(struct pipeline *pipeline, int field);

/* Call it after a failure too. */
void pipeline_close(struct pipeline *pipeline);

struct stage_launch {
    int stage;
    struct submission submission;
    const int *fields; /* null for those of the stage's definition */
    /* Scalar arguments 2 k and 2 k + 1 are the parts of this device scalar, if there is one. */
    device_scalar bound_scalars[MAX_SCALARS / 2];
    device_scalar sums; /* the first scalar that receives the launch's sums, if any */
};

/* The submission's `seconds` must stay valid until the next wait. On a CPU they include the host's share of
 * the launch. */
[[nodiscard]] bool pipeline_submit(struct pipeline *pipeline, const struct stage_launch *launch,
                                   struct error *error);

/* Submits one application of the stage. With `means`, it waits and calls read_means. */
[[nodiscard]] bool pipeline_apply(struct pipeline *pipeline, int stage,
                                  const struct qm_parameters *parameters, double means[MAX_REDUCTIONS],
                                  struct error *error);

[[nodiscard]] bool pipeline_wait(struct pipeline *pipeline, struct error *error);

/* Whether a sequence of launches can be recorded. It may then neither read nor write anything on the host. */
bool pipeline_can_record(const struct pipeline *pipeline);

/* Records, without running, what `submit_launches` submits. The backend's recorder frees the result. */
[[nodiscard]] struct recording *pipeline_record(struct pipeline *pipeline,
                                                bool (*submit_launches)(void *context), void *context,
                                                struct error *error);
[[nodiscard]] bool pipeline_replay(struct pipeline *pipeline, const struct recording *recording,
                                   double *seconds, struct error *error);

#endif
