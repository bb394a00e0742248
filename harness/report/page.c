#include "harness/report/page.h"

#include "core/io/filesystem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PLOTS_PER_SECTION = 12 };

static void add_item(struct page *page, const char *kind, json_t *content)
{
    json_array_append_new(page->items, page->pending);
    page->pending = nullptr;
    json_array_append_new(page->items, json_pack("{so sb}", kind, content, "urgent", page->is_in_summary));
}

static void end_section(struct page *page)
{
    if (page->omitted_count)
        page_add_text(page,
                      "%d more plots of this kind are left out: make a report of fewer runs to see them.",
                      page->omitted_count);
    json_decref(page->pending);
    *page = (struct page){.items = page->items ? page->items : json_array()};
}

void page_begin_section(struct page *page, const char *heading, bool is_in_summary, const char *introduction)
{
    end_section(page);
    page->pending =
        json_pack("{ss ss sb}", "heading", heading, "introduction", introduction, "urgent", is_in_summary);
    page->is_in_summary = is_in_summary;
}

void page_add_text(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_item(page, "text", json_vformat(format, arguments));
    va_end(arguments);
}

void page_add_table(struct page *page, json_t *table)
{
    if (table_has_rows(table))
        add_item(page, "table", json_incref(table));
    json_decref(table);
}

void page_add_plot(struct page *page, json_t *plot)
{
    if (plot_count_series(plot) > 0 && page->plot_count == PLOTS_PER_SECTION) {
        page->omitted_count++;
    } else if (plot_count_series(plot) > 0) {
        page->plot_count++;
        add_item(page, "plot", json_incref(plot));
    }
    json_decref(plot);
}

json_t *page_finish(struct page *page)
{
    end_section(page);
    json_auto_t *counts = json_object();
    EACH_ITEM (item, page->items) {
        json_t *plot = json_object_get(item, "plot");
        const char *name = get_string(plot, "name");
        const json_int_t count = json_integer_value(json_object_get(counts, name)) + 1;
        json_object_set_new(counts, name, json_integer(count));
        json_object_set_new(plot, "name", json_format("%s_%d", name, (int)count));
    }
    return page->items;
}

/* Deletes the scratch file, after copying it to `directory` unless that is nullptr. Returns its contents, to
 * be freed. */
static char *collect_file(const char *scratch, const char *directory, const char *name, const char *extension,
                          struct error *error)
{
    char path[PATH_MAX];
    size_t size = 0;
    if (!format_path(path, error, "%s/%s.%s", scratch, name, extension))
        return nullptr;
    char *contents = read_file(path, &size, error);
    unlink(path);
    if (!contents || !directory ||
        (format_path(path, error, "%s/%s.%s", directory, name, extension) &&
         replace_file(path, contents, size, error)))
        return contents;
    free(contents);
    return nullptr;
}

/* gnuplot writes in place, so it draws in the scratch directory. An SVG is also kept in `plot`, for the page.
 */
static bool draw_plot(json_t *plot, const char *scratch, const char *directory, const char *format,
                      struct error *error)
{
    const char *name = get_string(plot, "name");
    struct error unused;
    const bool ran = plot_draw(plot, scratch, name, format, error);
    AUTO_FREE char *data =
        collect_file(scratch, ran ? directory : nullptr, name, "dat", ran ? error : &unused);
    const bool ok = ran && data;
    AUTO_FREE char *picture =
        collect_file(scratch, ok ? directory : nullptr, name, format, ok ? error : &unused);
    if (!ok || !picture || strcmp(format, "svg") != 0)
        return ok && picture;
    const char *start = strstr(picture, "<svg");
    if (start)
        json_object_set_new(plot, "svg", make_json_string(start));
    return start || FAIL(error, CODE_UNAVAILABLE, "gnuplot drew nothing");
}

bool page_draw(json_t *items, const char *directory, const char *format, struct error *error)
{
    const char *temporary = getenv("TMPDIR");
    char scratch[PATH_MAX];
    if ((directory && !make_directory(directory, ACCESSPERMS, error)) ||
        !format_path(scratch, error, "%s/quarkmark-plots-XXXXXX",
                     temporary && *temporary ? temporary : "/tmp"))
        return false;
    if (!mkdtemp(scratch))
        return FAIL(error, CODE_BAD_INPUT, "cannot make %.700s: %s", scratch, strerror(errno));
    bool ok = true;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *plot = json_object_get(json_array_get(items, i), "plot");
        struct error plot_error;
        if (!plot || (draw_plot(plot, scratch, directory, format, &plot_error) &&
                      (strcmp(format, "svg") == 0 || draw_plot(plot, scratch, nullptr, "svg", &plot_error))))
            continue;
#pragma omp critical(page)
        ok = FAIL(error, plot_error.status_code, "a plot is missing: %s", plot_error.message);
    }
    rmdir(scratch);
    return ok;
}

void page_write_summary(FILE *out, const json_t *items)
{
    EACH_ITEM (item, items) {
        if (!get_boolean(item, "urgent") || json_object_get(item, "plot"))
            continue;
        write_escaped(out, MARKUP_TEXT,
                      get_string(item, json_object_get(item, "heading") ? "heading" : "text"));
        table_write(out, MARKUP_TEXT, json_object_get(item, "table"));
        fputs(json_object_get(item, "heading") ? ":\n" : "\n", out);
    }
}
