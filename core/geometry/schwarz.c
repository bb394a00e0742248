#include "core/geometry/schwarz.h"

#include "core/text.h"

enum { BEST_EXTENT = 4, LARGE_BLOCK_SITES = 4096, EXTENT_BITS = 7 };

/* A block lies within one rank. A local extent holds an even number of blocks, or exactly one. */
static bool is_valid_extent(struct lattice local, int mu, int extent)
{
    const int length = local.extent[mu];
    const int rank_count = MAX(local.grid[mu], 1);
    return extent > 0 && extent % 2 == 0 && extent <= MAX_BLOCK_EXTENT &&
           ((length == extent && (rank_count == 1 || rank_count % 2 == 0)) || length % (2 * extent) == 0);
}

bool is_tiled_by_block(struct lattice lattice, struct lattice block)
{
    const struct lattice local = get_local_lattice(lattice);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        if (!is_valid_extent(local, mu, block.extent[mu]))
            return false;
    return true;
}

bool block_check(struct lattice lattice, struct lattice block, struct error *error)
{
    const struct lattice local = get_local_lattice(lattice);
    char choices[MESSAGE_SIZE / 2] = "";
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        append_text(choices, sizeof choices, "%s%c:", mu ? "; " : "", "xyzt"[mu]);
        int found = 0;
        for (int extent = 2; extent <= MAX_BLOCK_EXTENT; extent += 2)
            if (is_valid_extent(local, mu, extent))
                append_text(choices, sizeof choices, "%s %d", found++ ? "," : "", extent);
        if (!found)
            append_text(choices, sizeof choices, " none");
    }
    return is_tiled_by_block(lattice, block) ||
           FAIL(error, CODE_BAD_INPUT,
                "%s blocks do not tile %s as a chessboard%s; the extents that do are %s",
                lattice_name(block).text, lattice_name(lattice).text,
                lattice_is_local(local) ? " within the local lattices" : "", choices);
}

struct lattice get_default_block(struct lattice lattice)
{
    const struct lattice local = get_local_lattice(lattice);
    struct lattice block = {};
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        /* Thin blocks precondition badly, so 2 comes after 4 and 6. */
        static const int preferred[] = {BEST_EXTENT, 6, 2};
        int k = 0;
        while (k < COUNT_OF(preferred) && !is_valid_extent(local, mu, preferred[k]))
            k++;
        block.extent[mu] = k < COUNT_OF(preferred) ? preferred[k] : MIN(local.extent[mu], MAX_BLOCK_EXTENT);
    }
    /* If some extents cannot be divided, thinner blocks fit a cache better and give more parallelism. */
    for (int mu = DIR_T; mu >= 0 && lattice_volume(block) > LARGE_BLOCK_SITES; mu--)
        if (is_valid_extent(local, mu, 2))
            block.extent[mu] = 2;
    return block;
}

int encode_block(struct lattice block)
{
    int value = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        value = value << EXTENT_BITS | block.extent[mu] / 2;
    return value;
}

struct lattice decode_block(int value)
{
    struct lattice block = {};
    for (int mu = DIR_T; mu >= 0; mu--, value >>= EXTENT_BITS)
        block.extent[mu] = 2 * (value & ((1 << EXTENT_BITS) - 1));
    return block;
}

bool block_parse(const char *text, struct lattice *block, struct error *error)
{
    /* A valid block tiles itself, on one rank. */
    return lattice_parse(text, block, error) &&
           (is_tiled_by_block(make_replicated_lattice(*block), *block) ||
            FAIL(error, CODE_BAD_INPUT,
                 "a block's extents are even, for its checkerboard, and at most %d, as in 4x4x4x4",
                 MAX_BLOCK_EXTENT));
}

struct lattice get_block_grid(struct lattice lattice, struct lattice block)
{
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        lattice.extent[mu] /= block.extent[mu];
        lattice.origin[mu] /= block.extent[mu];
    }
    return lattice;
}
