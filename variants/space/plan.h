/* The storage, launch geometry and cost of a variant of a case. */
#ifndef VARIANTS_SPACE_PLAN_H
#define VARIANTS_SPACE_PLAN_H

#include "variants/device/halo_map.h"
#include "variants/device/layout.h"
#include "variants/space/hooks.h"

/* How a field is held on the device. */
struct storage {
    struct layout layout;
    bool mapped; /* false where sites stay in natural order */
    struct site_map map;
    int lanes;
    int scalar_bytes;
    int64_t outer_sites; /* with any padding that kernels visit */
    int64_t bytes;
    enum qm_storage_kind storage_kind;
    bool odd; /* which parity it holds, if only one */
};

/* The sites that a launch visits. Every ordinary field of the kernel is stored in this order. */
struct iteration_domain {
    bool mapped; /* false where sites stay in natural order */
    struct site_map map;
    int lanes;
    int64_t outer_sites;  /* with any padding that kernels visit */
    int64_t stored_sites; /* with the ghosts too */
    int64_t tile;
};

struct plan {
    struct problem problem;
    struct lattice local_lattice; /* of its lattice, which this rank holds */
    struct variant variant;
    struct iteration_domain domain;
    struct storage storage[MAX_FIELDS];
    bool alternates; /* fields of access QM_REWRITE have two copies */
    bool short_offsets;
    bool overlaps; /* a launch is given in two regions */
    int launches;
    int64_t workspace_reals, shared_reals; /* for one block, in device memory and in a GPU's shared memory */
    struct grid grid;
};

/* Fails if the lattice cannot be divided among `lanes` lanes. */
bool site_map_make(struct lattice lattice, int lanes, struct site_map *map);

/* The same for a kernel's local lattice or block. Each sublattice must be as thick as the halo. */
bool make_kernel_site_map(const struct problem *problem, const struct variant *variant, struct site_map *map);

/* The variant must be one of the case's space. */
struct plan plan_make(const struct problem *problem, const struct variant *variant);

bool storage_equal(const struct storage *a, const struct storage *b);

/* The faces that `halo` fills on this local lattice, as bits. */
unsigned get_halo_faces(const struct qm_halo *halo, struct lattice local_lattice);
struct halo_shape get_halo_shape(const struct plan *plan, int field);

/* The grid of a launch over one region, and that of a halo pack kernel. */
struct grid make_region_grid(const struct plan *plan, unsigned region);
struct grid make_halo_grid(const struct plan *plan, struct halo_shape shape);

/* Whether the launches alternate between two copies of the field. */
static inline bool is_double_buffered(const struct plan *plan, int field)
{
    return plan->alternates && plan->problem.kernel->fields[field].access == QM_REWRITE;
}

static inline int64_t compute_partial_bytes(const struct grid *grid)
{
    return grid->slices * grid->chunks * grid->chunk_partials * (int64_t)sizeof(double);
}

/* Bytes in one texel of the field, or 0 if it is not read as a texture. */
int get_texel_bytes(const struct plan *plan, int field);

/* One rank's device memory for all its fields. */
int64_t compute_plan_footprint(const struct plan *plan);

/* The cost model, for one application. */
double compute_plan_bytes(const struct plan *plan);
double compute_variant_flops(const struct problem *problem, const struct variant *variant);

/* Fails with the device limit that the variant exceeds. */
bool plan_fits_device(const struct plan *plan, struct error *error);

#endif
