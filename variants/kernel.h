/* The host's description of a kernel: all that the harness knows about it. */
#ifndef VARIANTS_KERNEL_H
#define VARIANTS_KERNEL_H

#include "core/field.h"
#include "core/verification.h"
#include "variants/device/arguments.h"

enum { QM_KERNEL_VERSION = 1, MAX_FIELDS = 6, MAX_REDUCTIONS = 8, MAX_LAUNCHES = 32 };

/* The sites that one launch visits. */
enum qm_region {
    QM_INDEPENDENT_SITES, /* all, and none looks at a neighbour */
    QM_ALL_SITES,
    QM_ONE_PARITY,  /* launch k visits parity k % 2, even first */
    QM_FIRST_SLICE, /* t = 0, for a quantity that is the same on every slice */
    QM_BLOCKS,      /* launch k visits the blocks of colour k % 2 */
};

/* The sites that a kernel's fields hold on the device, and their order. */
enum qm_sites {
    QM_LATTICE,
    QM_HALF_LATTICE, /* each field holds one parity */
    QM_BLOCK_BY_BLOCK,
};

enum qm_storage_kind {
    QM_ORDINARY,
    QM_ODD_SITES, /* in a kernel on half the lattice, whose fields are otherwise even */
    QM_BOTH_ENDS, /* links, read only: a site also has a copy of the four that arrive at it */
    QM_AS_ON_HOST,
};

enum qm_halo_elements { QM_EVERY_ELEMENT, QM_ELEMENT_OF_DIRECTION, QM_FIRST_ELEMENT };

/* What a launch reads of a field beyond its rank's local lattice. */
struct qm_halo {
    int depth;      /* in sites; 0 for no halo */
    unsigned faces; /* bit 2 mu is the face behind in direction mu, and bit 2 mu + 1 the face ahead */
    bool corners;   /* steps may combine directions */
    enum qm_halo_elements elements;
    bool reverse_exchange;   /* the launch writes the ghost sites, which then return to their owners */
    const char *pack_kernel; /* NULL, or the source that packs a site into `packed_reals` reals */
    int packed_reals;
    unsigned skipped_launches; /* bit k: launch k of an application does not read the halo */
};

/* Initializers for the common halos. The second is U_mu(n - mu). */
#define QM_ALL_AROUND {.depth = 1, .faces = 0xff, .corners = true}
#define QM_LINKS_BEHIND(is_written)                                                                          \
    {.depth = 1, .faces = 0x55, .elements = QM_ELEMENT_OF_DIRECTION, .reverse_exchange = (is_written)}

enum qm_access {
    QM_READ,
    QM_WRITE,
    QM_UPDATE,  /* in place */
    QM_REWRITE, /* in place, and each of an even number of launches reads and writes every element once, so
                   the launches may instead alternate between two copies */
    QM_ADD,     /* in place, and read only through its target */
    QM_SCRATCH, /* neither input nor output; the reference may work in its `outputs` entry */
};

struct qm_field {
    enum element element;
    int per_site; /* 0 ends the list */
    enum qm_access access;
    /* Elements that one application moves for each site, if each launch moves what it needs once. */
    double moved;
    enum qm_storage_kind storage_kind;
    struct qm_halo halo;
};

/* The parameters of an application that are the same at every site. */
struct qm_parameters {
    uint64_t seed;
    uint32_t sweep;
    double scalars[MAX_SCALARS];
    /* NULL, or a flag for each time slice. A backend may leave out the sites of those that are not set. */
    const bool *needed_slices;
};

/* One application, for the reference. `inputs` and `outputs` are indexed like the description's fields, and
 * an output that is updated in place starts as a copy of its input. */
struct qm_application {
    const struct qm_kernel *kernel;
    struct qm_parameters parameters;
    struct field table;
    struct field inputs[MAX_FIELDS];
    struct field outputs[MAX_FIELDS];
    double totals[MAX_REDUCTIONS]; /* means over the sites visited, then maxima */
    const struct variant *variant; /* only its open axes may affect the result */
};

/* A launch that names its own fields, by their indices in the description. None is both source and target. */
struct qm_launch {
    unsigned step;
    int sources[MAX_SOURCES], targets[MAX_TARGETS];
};

/* Takes the launches of an application, in order. */
struct qm_queue {
    void (*add)(struct qm_queue *queue, struct qm_launch launch);
};

typedef void qm_schedule(const struct qm_parameters *parameters, struct qm_queue *queue);

/* One of several ways to cut an application into launches: a program, and the sequence of its launches. */
struct qm_strategy {
    const char *choice; /* the macro that selects it within the source */
    int sources, targets;
    bool shares_sites;        /* among threads */
    int scratch[MAX_FIELDS];  /* elements a site of each field of access QM_SCRATCH */
    double moved[MAX_FIELDS]; /* in place of the fields' own */
    qm_schedule *schedule;
};

struct qm_kernel {
    int version;
    const char *name;
    const char *summary;
    const char *source;     /* path of the device source */
    const char *choices[3]; /* macros that select this kernel within the source */
    const struct embedded_file
        *files; /* of the directory that a user's kernel came from; set by its loader */

    enum qm_region region;
    bool even_extents; /* are needed, though it visits all sites */
    int launches;
    struct qm_field fields[MAX_FIELDS];
    enum qm_sites sites;
    /* A kernel with neighbours runs on many ranks only if its fields describe their halos. */
    bool distributed;
    int table_matrices; /* random group elements that are the same at every site */
    double scalars[MAX_SCALARS];
    int sums, maxima;
    int max_threads_per_site; /* 4 or 8 where the source divides a site's work */
    int default_threads_per_site;

    double flops[MAX_COLORS + 1]; /* nominal, for each site of the lattice, by number of colours */
    double roundings;             /* the tolerance, in units of the precision's epsilon */

    /* NULL, or replaces inputs that must follow from the others. */
    void (*derive)(struct qm_application *application);
    void (*reference)(struct qm_application *application);
    /* Verifies `outputs`, the result of launch `step` alone on `inputs`. A kernel with a random accept/reject
     * step has only this. One that is ill-conditioned at rare sites has both, and this decides a marginal
     * failure. */
    struct verification (*verify_step)(const struct qm_application *application, int step, double tolerance);

    bool su3_only;
    bool has_half_precision;
    bool reads_device_scalars;        /* a pipeline may bind its scalar arguments to device scalars */
    const struct kernel_hooks *hooks; /* NULL, or see variants/space/hooks.h */
};

static inline int count_kernel_fields(const struct qm_kernel *kernel)
{
    int count = 0;
    while (count < MAX_FIELDS && kernel->fields[count].per_site)
        count++;
    return count;
}

static inline bool kernel_has_access(const struct qm_kernel *kernel, enum qm_access access)
{
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        if (kernel->fields[i].access == access)
            return true;
    return false;
}

static inline bool field_is_input(const struct qm_field *field)
{
    return field->access != QM_WRITE && field->access != QM_SCRATCH;
}

/* Whether at_site has a `source` for it. */
static inline bool field_is_source(const struct qm_field *field)
{
    return field_is_input(field) && field->access != QM_ADD;
}

static inline bool kernel_needs_even_extents(const struct qm_kernel *kernel)
{
    return kernel->region == QM_ONE_PARITY || kernel->even_extents;
}

static inline int get_halo_depth(const struct qm_kernel *kernel)
{
    int depth = 0;
    for (int i = 0; i < count_kernel_fields(kernel); i++)
        depth = MAX(depth, kernel->fields[i].halo.depth);
    return depth;
}

static inline bool kernel_is_distributed(const struct qm_kernel *kernel)
{
    return kernel->region == QM_INDEPENDENT_SITES || kernel->distributed;
}

static inline bool kernel_works_in_place(const struct qm_kernel *kernel)
{
    return kernel_has_access(kernel, QM_UPDATE) || kernel_has_access(kernel, QM_REWRITE);
}

#endif
