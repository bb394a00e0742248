/* The text that a backend compiles: a variant's choices as macros, then the kernel with its headers. */
#ifndef VARIANTS_COMPILE_SOURCE_H
#define VARIANTS_COMPILE_SOURCE_H

#include "core/text.h"
#include "variants/compile/includes.h"
#include "variants/space/plan.h"

/* To be freed. */
char *assemble_variant_source(const struct plan *plan, struct error *error);

/* Identifies the kernel's source on this backend, for all its variants. */
bool compute_source_digest(const struct qm_kernel *kernel, const struct backend *backend,
                           struct digest *digest, struct error *error);

/* Safe to call from many threads. */
struct program *variant_compile(const struct plan *plan, struct error *error);

/* Returns `program`, which may be NULL, if every rank has one; otherwise releases it. */
struct program *require_program_on_all_ranks(const struct device *device, struct program *program,
                                             struct error *error);

/* Of variants/device/scalar_kernel.h, for blocks of SCALAR_KERNEL_BLOCK threads. */
constexpr int SCALAR_KERNEL_BLOCK = 128;
char *assemble_scalar_source(const struct backend *backend, struct error *error);

/* The source of the program that packs and unpacks a field's halo. */
char *assemble_halo_source(const struct plan *plan, int field, struct error *error);

#endif
