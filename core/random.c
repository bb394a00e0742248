#include "core/random.h"

#include <string.h>

/* Philox 4x32-10 (Salmon, Moraes, Dror and Shaw, SC11), which replaces the counter by its random words. */
static void apply_philox(uint32_t x[4], uint32_t key_low, uint32_t key_high)
{
    for (int round = 0; round < 10; round++, key_low += 0x9E3779B9, key_high += 0xBB67AE85) {
        const uint64_t first = UINT64_C(0xD2511F53) * x[0];
        const uint64_t second = UINT64_C(0xCD9E8D57) * x[2];
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ key_low;
        x[1] = (uint32_t)second;
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ key_high;
        x[3] = (uint32_t)first;
    }
}

void draw_random_words(struct draw draw, uint32_t words[4])
{
    const uint32_t tag = (uint32_t)(draw.site >> 32) | (uint32_t)draw.purpose << 8 |
                         (uint32_t)draw.direction << 16 | (uint32_t)draw.subgroup << 24;
    memcpy(words, (uint32_t[]){(uint32_t)draw.site, tag, draw.sweep, draw.attempt}, 4 * sizeof *words);
    apply_philox(words, (uint32_t)draw.seed, (uint32_t)(draw.seed >> 32));
}

void draw_random_uniforms(struct draw draw, double uniforms[4])
{
    uint32_t words[4];
    draw_random_words(draw, words);
    for (int i = 0; i < 4; i++)
        uniforms[i] = ((words[i] >> 9) + 0.5) * 0x1p-23;
}

/* Box and Muller's method. */
void draw_random_normals(struct draw draw, double normals[4])
{
    uint32_t words[4];
    draw_random_words(draw, words);
    for (int i = 0; i < 4; i += 2) {
        const double radius = sqrt(-2 * log((words[i] + 0.5) * 0x1p-32));
        const double angle = 2 * M_PI * words[i + 1] * 0x1p-32;
        normals[i] = radius * cos(angle);
        normals[i + 1] = radius * sin(angle);
    }
}
