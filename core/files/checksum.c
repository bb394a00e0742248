/* With w_i the i-th 32-bit word of the body and c_r the CRC-32 of its r-th site:
 *
 *     NERSC    sum_i w_i mod 2^32
 *     MILC     XOR_i rotl(w_i, i mod 29), XOR_i rotl(w_i, i mod 31)
 *     SciDAC   XOR_r rotl(c_r, r mod 29), XOR_r rotl(c_r, r mod 31)
 */
#include "core/files/checksum.h"

#include "core/comm.h"
#include "core/vector_code.h"

#include <byteswap.h>
#include <string.h>
#include <zlib.h>

enum { ROTATION_PERIOD = 29 * 31 };

INLINED uint32_t load_word(const unsigned char *bytes, int64_t index)
{
    uint32_t word = 0;
    memcpy(&word, bytes + 4 * index, sizeof word);
    return word;
}

static uint32_t rotate_left(uint32_t word, int64_t bits)
{
    return word << bits | word >> (-bits & 31);
}

static void add_rotated(struct checksum *sum, uint32_t word, int64_t index)
{
    sum->word[0] ^= rotate_left(word, index % 29);
    sum->word[1] ^= rotate_left(word, index % 31);
}

VECTOR_CODE static struct checksum compute_nersc_sum(struct chunk chunk)
{
    const int64_t words = chunk.count * chunk.record_bytes / 4;
    uint32_t sum = 0;
    for (int64_t i = 0; i < words; i++)
        sum += chunk.swapped ? bswap_32(load_word(chunk.bytes, i)) : load_word(chunk.bytes, i);
    return (struct checksum){{sum, 0}};
}

/* Words that are a period apart rotate equally, so they are combined first and rotated once. */
static struct checksum compute_milc_sum(struct chunk chunk)
{
    const int64_t words = chunk.count * chunk.record_bytes / 4;
    uint32_t folded[ROTATION_PERIOD] = {};
    for (int64_t start = 0; start < words; start += ROTATION_PERIOD)
        for (int64_t i = 0; i < MIN(ROTATION_PERIOD, words - start); i++)
            folded[i] ^= load_word(chunk.bytes, start + i);
    struct checksum sum = {};
    for (int i = 0; i < MIN(ROTATION_PERIOD, words); i++)
        add_rotated(&sum, chunk.swapped ? bswap_32(folded[i]) : folded[i],
                    chunk.first * chunk.record_bytes / 4 + i);
    return sum;
}

static struct checksum compute_scidac_sum(struct chunk chunk)
{
    struct checksum sum = {};
    for (int64_t r = 0; r < chunk.count; r++)
        add_rotated(&sum, (uint32_t)crc32(0, chunk.bytes + r * chunk.record_bytes, (uInt)chunk.record_bytes),
                    chunk.first + r);
    return sum;
}

struct checksum checksum_compute(enum checksum_kind kind, struct chunk chunk)
{
    if (kind == CHECKSUM_NERSC)
        return compute_nersc_sum(chunk);
    if (kind == CHECKSUM_MILC)
        return compute_milc_sum(chunk);
    return kind == CHECKSUM_SCIDAC ? compute_scidac_sum(chunk) : (struct checksum){};
}

struct checksum checksum_join(enum checksum_kind kind, struct checksum a, struct checksum b)
{
    if (kind == CHECKSUM_NERSC)
        return (struct checksum){{a.word[0] + b.word[0], 0}};
    return (struct checksum){{a.word[0] ^ b.word[0], a.word[1] ^ b.word[1]}};
}

/* The count of ranks that have each bit set gives both the sum and the exclusive or. */
uint64_t reduce_word(uint64_t local, bool is_xor)
{
    double counts[64];
    for (int bit = 0; bit < COUNT_OF(counts); bit++)
        counts[bit] = (double)(local >> bit & 1);
    comm_reduce_sum(counts, COUNT_OF(counts));
    uint64_t total = 0;
    for (int bit = 0; bit < COUNT_OF(counts); bit++) {
        const uint64_t count = (uint64_t)counts[bit];
        total += (is_xor ? count % 2 : count) << bit;
    }
    return total;
}

struct checksum checksum_reduce(enum checksum_kind kind, struct checksum local)
{
    for (int i = 0; i < COUNT_OF(local.word); i++)
        local.word[i] = (uint32_t)reduce_word(local.word[i], kind != CHECKSUM_NERSC);
    return local;
}
