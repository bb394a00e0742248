/* Fields on the host: double precision, sites in natural order, a site's elements together, matrices by
 * rows, complex numbers as (re, im). A gauge field is four group elements a site: x, y, z, t. */
#ifndef CORE_FIELD_H
#define CORE_FIELD_H

#include "core/geometry/lattice.h"

enum element {
    ELEMENT_GROUP,   /* a matrix known to be in SU(Nc), which may therefore be compressed */
    ELEMENT_MATRIX,  /* any Nc x Nc complex matrix */
    ELEMENT_VECTOR,  /* Nc complex numbers */
    ELEMENT_REALS,   /* PLAIN_REALS real numbers */
    ELEMENT_NATURAL, /* the same, but on any device as complex arrays in natural order, which an FFT takes */
    ELEMENT_SPINOR,  /* four spins of three colours */
    ELEMENT_CLOVER,  /* a Hermitian 6 x 6 matrix: its diagonal, then the rows of its upper triangle */
};

enum { MAX_COLORS = 3, PLAIN_REALS = 8, MAX_ELEMENT_REALS = 36 };

struct field {
    struct lattice lattice;
    int colors;
    enum element element;
    int per_site;
    double *data;
};

static inline int element_reals(enum element element, int colors)
{
    if (element == ELEMENT_REALS || element == ELEMENT_NATURAL)
        return PLAIN_REALS;
    if (element == ELEMENT_SPINOR || element == ELEMENT_CLOVER)
        return element == ELEMENT_SPINOR ? 24 : 36;
    return element == ELEMENT_VECTOR ? 2 * colors : 2 * colors * colors;
}

static inline double *field_at(const struct field *field, int64_t site, int index)
{
    return field->data + (site * field->per_site + index) * element_reals(field->element, field->colors);
}

static inline int64_t count_field_reals(const struct field *field)
{
    return lattice_volume(field->lattice) * field->per_site * element_reals(field->element, field->colors);
}

static inline int64_t get_field_bytes(const struct field *field)
{
    return count_field_reals(field) * (int64_t)sizeof(double);
}

/* A gauge field on the local lattice, unallocated. */
static inline struct field make_gauge_field(struct lattice lattice, int colors)
{
    return (struct field){get_local_lattice(lattice), colors, ELEMENT_GROUP, DIRECTIONS, NULL};
}

/* A gauge transformation g(n) for these links, unallocated. */
static inline struct field make_transformation_field(const struct field *links)
{
    return (struct field){links->lattice, links->colors, ELEMENT_GROUP, 1, NULL};
}

static inline struct field make_spinor_field(struct lattice lattice)
{
    return (struct field){get_local_lattice(lattice), MAX_COLORS, ELEMENT_SPINOR, 1, NULL};
}

/* One element for each chirality. */
static inline struct field make_clover_field(struct lattice lattice)
{
    return (struct field){get_local_lattice(lattice), MAX_COLORS, ELEMENT_CLOVER, 2, NULL};
}

/* The bytes that a local field needs for its halo, in addition to get_field_bytes. */
int64_t get_field_halo_bytes(const struct field *field);

/* Updates the halo from the ranks that own its sites. */
void field_exchange(const struct field *field);

/* Reverse exchange: sends to their owners the halo links that start at sites of this parity. */
void field_return_links(const struct field *links, int parity);

/* Allocates uninitialised data for a field whose other members are set. Collective for a local lattice. */
bool field_allocate(struct field *field, struct error *error);
void field_free(struct field *field);
void field_copy(struct field *to, const struct field *from);

/* The largest magnitude of a real on any rank, or NaN if there is one. */
double find_max_magnitude(const struct field *field);

/* Multiplies by 2^exponent, which is exact. */
void scale_field(const struct field *field, int exponent);

/* Group elements by the Haar measure, anything else normally distributed. */
void field_randomize(struct field *field, uint64_t seed, int purpose);

/* For fields of matrices. */
void field_set_unit(struct field *field);

/* Single-precision files are within 1e-6 of the group, or 1e-5 after a long run without reprojection. */
#define GROUP_DISTANCE_LIMIT 1e-4

/* Projects each link onto the group. Fails for a NaN, or for a distance from the group above
 * GROUP_DISTANCE_LIMIT, as of the zero links of an open boundary. */
bool field_project(struct field *links, struct error *error);

#endif
