/* String helpers and digests. */
#ifndef CORE_TEXT_H
#define CORE_TEXT_H

#include "core/common.h"

/* Appends to the string in `text`, truncating at `size`. */
__attribute__((format(printf, 3, 4))) void append_text(char *text, size_t size, const char *format, ...);

/* Names match whatever their case, and whether typed with - or _. */
bool is_same_name(const char *a, const char *b);

/* SHA-256, in hexadecimal. */
struct digest {
    char text[65];
};

struct digest digest_bytes(const void *data, size_t size);

/* Of several strings, with a NULL after the last. */
__attribute__((sentinel)) struct digest digest_strings(const char *first, ...);

#endif
