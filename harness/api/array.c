#include "harness/api/array.h"

#include <string.h>

bool make_links_field(const struct qm_lattice *lattice, struct field *links, struct error *error)
{
    if (!lattice)
        return FAIL(error, CODE_BAD_INPUT, "lattice is NULL");
    if (lattice->colors != 2 && lattice->colors != 3)
        return FAIL(error, CODE_BAD_INPUT, "a lattice has 3 or 2 colors, not %d", lattice->colors);
    const int *extent = lattice->extent;
    *links = make_gauge_field((struct lattice){{}}, lattice->colors);
    return lattice_set_extents((int64_t[]){extent[0], extent[1], extent[2], extent[3]}, &links->lattice,
                               error);
}

/* Either a site's elements lie together, or each element's sites do. In floating point, nothing overflows. */
static bool are_strides_valid(const struct qm_array *array, const struct field *shape, double element)
{
    const double site_stride = (double)array->site_stride;
    const double element_stride = (double)array->element_stride;
    const double sites = site_stride * (double)(lattice_volume(shape->lattice) - 1) + element;
    const double elements = element_stride * (shape->per_site - 1) + element;
    return sites + elements < 0x1p52 && fmin(site_stride, element_stride) >= element &&
           (site_stride >= elements || element_stride >= sites);
}

bool view_make_with_reals(struct view *view, const char *name, const struct qm_array *array,
                          const struct field *shape, int reals, struct error *error)
{
    if (!array || !array->base)
        return FAIL(error, CODE_BAD_INPUT, "%s: the array or its base is NULL", name);
    if (array->precision != QM_SINGLE && array->precision != QM_DOUBLE)
        return FAIL(error, CODE_BAD_INPUT, "%s: precision is QM_SINGLE or QM_DOUBLE", name);
    if (array->order != QM_LEXICAL && array->order != QM_EVEN_FIRST)
        return FAIL(error, CODE_BAD_INPUT, "%s: order is QM_LEXICAL or QM_EVEN_FIRST", name);
    if (array->order == QM_EVEN_FIRST && !lattice_is_even(shape->lattice))
        return FAIL(error, CODE_BAD_INPUT, "%s: QM_EVEN_FIRST needs even extents", name);
    *view = (struct view){*array, reals, DIR_T};
    struct qm_array *checked = &view->array;
    const size_t element = (size_t)view->reals * checked->precision;
    if (checked->element_stride == 0)
        checked->element_stride = element;
    if (checked->site_stride == 0)
        checked->site_stride = (size_t)shape->per_site * checked->element_stride;
    if (((uintptr_t)checked->base | checked->site_stride | checked->element_stride) % checked->precision)
        return FAIL(error, CODE_BAD_INPUT, "%s: base and strides are in bytes, and must be multiples of %d",
                    name, (int)checked->precision);
    return are_strides_valid(checked, shape, (double)element) ||
           FAIL(error, CODE_BAD_INPUT,
                "%s: with strides of %zu bytes a site and %zu an element, elements of %zu bytes overlap or "
                "lie beyond any memory",
                name, checked->site_stride, checked->element_stride, element);
}

bool view_make(struct view *view, const char *name, const struct qm_array *array, const struct field *shape,
               struct error *error)
{
    return view_make_with_reals(view, name, array, shape, element_reals(shape->element, shape->colors),
                                error);
}

/* Exchanging two directions is its own inverse. */
static int map_direction(const struct view *view, int mu)
{
    if (mu == DIR_T)
        return view->time;
    return mu == view->time ? DIR_T : mu;
}

static char *get_site_address(const struct view *view, struct lattice lattice, struct point n)
{
    int64_t index = 0;
    for (int mu = DIR_T; mu >= 0; mu--)
        index = index * lattice.extent[map_direction(view, mu)] + n.x[map_direction(view, mu)];
    if (view->array.order == QM_EVEN_FIRST)
        index = (index + point_parity(n) * lattice_volume(lattice)) / 2;
    return (char *)view->array.base + (size_t)index * view->array.site_stride;
}

static void copy_element(const struct view *view, void *user_data, double *field_data, bool storing)
{
    float *floats = user_data;
    if (view->array.precision == QM_DOUBLE)
        memcpy(storing ? user_data : field_data, storing ? field_data : user_data,
               (size_t)view->reals * sizeof(double));
    else if (storing)
        for (int k = 0; k < view->reals; k++)
            floats[k] = (float)field_data[k];
    else
        for (int k = 0; k < view->reals; k++)
            field_data[k] = floats[k];
}

static void copy_field(const struct view *view, const struct field *field, bool storing)
{
    const int width = field->lattice.extent[DIR_X];
#pragma omp parallel for
    for (int64_t row = 0; row < lattice_volume(field->lattice); row += width)
        for (struct point n = lattice_point(field->lattice, row); n.x[DIR_X] < width;
             n.x[DIR_X]++, n.index++) {
            char *site = get_site_address(view, field->lattice, n);
            for (int i = 0; i < field->per_site; i++)
                copy_element(view,
                             site + (size_t)(field->per_site == DIRECTIONS ? map_direction(view, i) : i) *
                                        view->array.element_stride,
                             field_at(field, n.index, i), storing);
        }
}

bool view_load(const struct view *view, struct field *field, struct error *error)
{
    if (!field_allocate(field, error))
        return false;
    view_fetch(view, field);
    return true;
}

void view_fetch(const struct view *view, const struct field *field)
{
    copy_field(view, field, false);
}

void view_store(const struct view *view, const struct field *field)
{
    copy_field(view, field, true);
}
