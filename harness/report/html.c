/* The page as one file, with no script and nothing to fetch. */
#include "harness/report/page.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>quarkmark report</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 82rem; "
    "margin: 2rem auto; padding: 0 1rem }\n"
    "h2 { margin: 2.2rem 0 .4rem; border-bottom: 1px solid #ccc }\n"
    "p { max-width: 56rem; overflow-wrap: anywhere }\n"
    "nav a { color: #0072b2; margin-right: 1rem; display: inline-block }\n"
    ".table { overflow: auto; max-height: 44rem; margin: .8rem 0 }\n"
    "table { border-collapse: collapse; font-size: 14px }\n"
    "th, td { padding: .25rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e4e4 "
    "}\n"
    "th { position: sticky; top: 0; background: #f1f1f1 }\n"
    ".figure { text-align: right; font-variant-numeric: tabular-nums }\n"
    "td.figure { white-space: nowrap }\n"
    "figure { display: inline-block; vertical-align: top; width: 40rem; max-width: 100%; margin: .5rem .5rem "
    ".5rem 0; break-inside: avoid }\n"
    "svg { width: 100%; height: auto }\n"
    "@media print { .table { max-height: none } nav { display: none } }\n"
    "</style>\n</head>\n<body>\n<h1>quarkmark report</h1>\n";

static void write_element(FILE *out, const char *tag, const char *text)
{
    if (!*text)
        return;
    fprintf(out, "<%s>", tag);
    write_escaped(out, MARKUP_XML, text);
    fprintf(out, "</%s>\n", tag);
}

static void write_plot(FILE *out, const json_t *plot)
{
    fputs("<figure role=\"img\" aria-label=\"", out);
    write_escaped(out, MARKUP_XML, get_string(plot, "title"));
    fprintf(out, "\">\n%s</figure>\n",
            json_object_get(plot, "svg") ? get_string(plot, "svg") : "gnuplot could not draw this plot.");
}

void page_write_html(FILE *out, const json_t *items)
{
    fprintf(out, "%s<nav>\n", head);
    for (size_t i = 0; i < json_array_size(items); i++)
        if (json_object_get(json_array_get(items, i), "heading"))
            fprintf(out, "<a href=\"#part%zu\">%s</a>\n", i, get_string(json_array_get(items, i), "heading"));
    fputs("</nav>\n", out);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (json_object_get(item, "heading"))
            fprintf(out, "<h2 id=\"part%zu\">%s</h2>\n", i, get_string(item, "heading"));
        write_element(out, "p", get_string(item, "introduction"));
        write_element(out, "p", get_string(item, "text"));
        table_write(out, MARKUP_XML, json_object_get(item, "table"));
        if (json_object_get(item, "plot"))
            write_plot(out, json_object_get(item, "plot"));
    }
    fputs("</body>\n</html>\n", out);
}
