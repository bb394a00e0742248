#include "core/text.h"

#include <ctype.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void append_text(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

static int normalize_character(char c)
{
    return c == '_' ? '-' : tolower((unsigned char)c);
}

bool is_same_name(const char *a, const char *b)
{
    while (*a && normalize_character(*a) == normalize_character(*b))
        a++, b++;
    return !*a && !*b;
}

static struct digest finish_digest(struct sha256_ctx *context)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    struct digest digest = {""};
    sha256_digest(context, sizeof bytes, bytes);
    base16_encode_update(digest.text, sizeof bytes, bytes);
    return digest;
}

struct digest digest_bytes(const void *data, size_t size)
{
    struct sha256_ctx context;
    sha256_init(&context);
    sha256_update(&context, size, data);
    return finish_digest(&context);
}

struct digest digest_strings(const char *first, ...)
{
    struct sha256_ctx context;
    sha256_init(&context);
    va_list rest;
    va_start(rest, first);
    for (const char *text = first; text; text = va_arg(rest, const char *))
        sha256_update(&context, strlen(text) + 1, (const uint8_t *)text);
    va_end(rest);
    return finish_digest(&context);
}
