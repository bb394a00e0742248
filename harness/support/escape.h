/* Escapes text from untrusted runs for each output format. */
#ifndef HARNESS_SUPPORT_ESCAPE_H
#define HARNESS_SUPPORT_ESCAPE_H

#include <stdio.h>

enum markup {
    MARKUP_TEXT, /* for a terminal */
    MARKUP_MARKDOWN,
    MARKUP_XML,          /* and HTML, in content or in a quoted attribute */
    MARKUP_CSV,          /* a whole field */
    MARKUP_SHELL,        /* a whole word */
    MARKUP_C,            /* a whole string literal */
    MARKUP_GNUPLOT_DATA, /* a whole field */
};

/* In every markup, control characters become spaces. */
void write_escaped(FILE *out, enum markup markup, const char *text);

#endif
