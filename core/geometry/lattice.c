#include "core/geometry/lattice.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool lattice_set_extents(const int64_t extent[DIRECTIONS], struct lattice *lattice, struct error *error)
{
    *lattice = (struct lattice){};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        if (extent[mu] < 1 || extent[mu] > MAX_EXTENT)
            return FAIL(error, CODE_BAD_INPUT, "the %c extent is %" PRId64 ", but extents run from 1 to %d",
                        "xyzt"[mu], extent[mu], MAX_EXTENT);
        lattice->extent[mu] = (int)extent[mu];
    }
    if (lattice_volume(*lattice) > MAX_VOLUME)
        return FAIL(error, CODE_BAD_INPUT, "%s has more sites than the limit of 512^4",
                    lattice_name(*lattice).text);
    return true;
}

static bool read_number(const char **cursor, int64_t *value)
{
    *cursor += strspn(*cursor, " \t");
    if (!isdigit((unsigned char)**cursor))
        return false;
    char *end = nullptr;
    *value = strtoll(*cursor, &end, 10);
    *cursor = end + strspn(end, " \t");
    return true;
}

static bool skip_token(const char **cursor, const char *token)
{
    const bool found = strncasecmp(*cursor, token, strlen(token)) == 0;
    if (found)
        *cursor += strlen(token);
    return found;
}

/* Returns how many extents the text holds, or 0 if it is malformed. */
static int read_extents(const char *cursor, int64_t extent[DIRECTIONS])
{
    int count = 0;
    do {
        int64_t value = 0;
        int64_t power = 1;
        if (!read_number(&cursor, &value) || (skip_token(&cursor, "^") && !read_number(&cursor, &power)))
            return 0;
        if (power < 1 || power > DIRECTIONS - count)
            return 0;
        while (power-- > 0)
            extent[count++] = value;
    } while (skip_token(&cursor, "x") || skip_token(&cursor, ".") || skip_token(&cursor, "\u00d7"));
    return *cursor ? 0 : count;
}

bool lattice_parse(const char *text, struct lattice *lattice, struct error *error)
{
    int64_t extent[DIRECTIONS] = {};
    const int count = read_extents(text, extent);
    if (count == 1)
        extent[DIR_Y] = extent[DIR_Z] = extent[DIR_T] = extent[DIR_X];
    else if (count != DIRECTIONS)
        return FAIL(error, CODE_BAD_INPUT,
                    "a lattice has four extents, as in 16x16x16x32, 16^3x32, 16.16.16.32 or 16");
    return lattice_set_extents(extent, lattice, error);
}

struct lattice_name lattice_name(struct lattice lattice)
{
    struct lattice_name name;
    lattice = get_global_lattice(lattice);
    snprintf(name.text, sizeof name.text, "%dx%dx%dx%d", lattice.extent[DIR_X], lattice.extent[DIR_Y],
             lattice.extent[DIR_Z], lattice.extent[DIR_T]);
    return name;
}

bool is_same_lattice(struct lattice a, struct lattice b)
{
    a = get_global_lattice(a);
    b = get_global_lattice(b);
    return memcmp(a.extent, b.extent, sizeof a.extent) == 0;
}

bool lattice_is_even(struct lattice lattice)
{
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (lattice.extent[mu] % 2)
            return false;
    return true;
}
