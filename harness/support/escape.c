#include "harness/support/escape.h"

#include "harness/support/json.h"

#include <ctype.h>
#include <string.h>

/* The byte length of the UTF-8 character at `c` if it is a control code or XML forbids it, else 0. */
static int get_control_length(const unsigned char *c)
{
    if (c[0] < ' ' || c[0] == 0x7f)
        return 1;
    if (c[0] == 0xc2 && c[1] < 0xa0)
        return 2;
    return c[0] == 0xef && c[1] == 0xbf && c[2] >= 0xbe ? 3 : 0;
}

static void write_character(FILE *out, enum markup markup, const char *c)
{
    static const char *const special[] = {
        [MARKUP_TEXT] = "",
        [MARKUP_MARKDOWN] = "\\`*_[]<>|~&#!$@",
        [MARKUP_XML] = "<>&\"'",
        [MARKUP_CSV] = "\"",
        [MARKUP_SHELL] = "'",
        [MARKUP_C] = "\\\"?",
        [MARKUP_GNUPLOT_DATA] = "\\\"`&<>",
    };
    const bool link = markup == MARKUP_MARKDOWN && strncmp(c, "://", 3) == 0;
    if (!link && !strchr(special[markup], *c))
        fputc(*c, out);
    else if (markup == MARKUP_XML)
        fprintf(out, "&#%d;", *c);
    else if (markup == MARKUP_CSV)
        fputs("\"\"", out);
    else if (markup == MARKUP_SHELL)
        fputs("'\\''", out);
    else if (markup == MARKUP_GNUPLOT_DATA) /* it has no escapes that every terminal honours */
        fputc("/''+()"[strchr(special[markup], *c) - special[markup]], out);
    else
        fprintf(out, "\\%c", *c);
}

static bool is_plain_word(const char *text)
{
    const char *c = text;
    while (isalnum((unsigned char)*c) || (*c && strchr("_-+=.,:/", *c)))
        c++;
    return c > text && !*c;
}

void write_escaped(FILE *out, enum markup markup, const char *text)
{
    json_auto_t *valid = make_json_string(text);
    text = valid ? json_string_value(valid) : "";
    const char *quote =
        markup == MARKUP_CSV || markup == MARKUP_C || markup == MARKUP_GNUPLOT_DATA ? "\"" : "";
    if (markup == MARKUP_SHELL && !is_plain_word(text))
        quote = "'";
    fputs(quote, out);
    /* A spreadsheet evaluates a field that begins with one of =+-@, quoted or not. */
    const char *first = text;
    while (*first && (*first == ' ' || get_control_length((const unsigned char *)first)))
        first += MAX(get_control_length((const unsigned char *)first), 1);
    if (markup == MARKUP_CSV && *first && strchr("=+-@", *first))
        fputc('\'', out);
    while (*text) {
        const int control = get_control_length((const unsigned char *)text);
        write_character(out, markup, control ? " " : text);
        text += MAX(control, 1);
    }
    fputs(quote, out);
}
