/* The sum mod 2^64, over links, of a hash of the link's index and the bits of its first Nc - 1 rows. The last
 * row is left out because some files do not store it. Records keep fingerprints, so this must not change. */
#include "core/files/checksum.h"
#include "core/files/gauge_file.h"

#include <string.h>

/* One to one in either argument, so changing a single number always changes the fingerprint. The factor is
 * 2^64 over the golden ratio, and the shift brings its well-mixed high bits down. */
static uint64_t mix_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t compute_gauge_fingerprint(const struct field *links)
{
    const int reals = 2 * (links->colors - 1) * links->colors;
    const struct lattice lattice = links->lattice;
    const bool is_local = lattice_is_local(lattice);
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t n = 0; n < lattice_volume(lattice); n++) {
        const int64_t site = is_local ? get_global_point(lattice, lattice_point(lattice, n)).index : n;
        /* A site's four hashes advance together, so that their multiplications overlap. */
        uint64_t hash[DIRECTIONS];
        for (int mu = 0; mu < DIRECTIONS; mu++)
            hash[mu] = mix_word(1, (uint64_t)(DIRECTIONS * site + mu) << 1);
        for (int i = 0; i < reals; i++)
            for (int mu = 0; mu < DIRECTIONS; mu++) {
                uint64_t bits = 0;
                memcpy(&bits, field_at(links, n, mu) + i, sizeof bits);
                hash[mu] = mix_word(hash[mu], bits);
            }
        for (int mu = 0; mu < DIRECTIONS; mu++)
            sum += mix_word(hash[mu], 0);
    }
    if (is_local)
        sum = reduce_word(sum, false);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        sum = mix_word(sum, (uint64_t)get_global_lattice(lattice).extent[mu]);
    return sum;
}
