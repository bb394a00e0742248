#include "harness/support/plot.h"

#include "core/io/filesystem.h"
#include "harness/support/escape.h"
#include "variants/compile/includes.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TEXT_LENGTH = 84 };

/* gnuplot enters the output directory through a descriptor, so its name needs no quoting. */
enum { DIRECTORY_DESCRIPTOR = 3 };

/* Outside this range gnuplot cannot compute its ticks. */
constexpr double MAX_MAGNITUDE = 1e30;
constexpr double MIN_LOG_VALUE = 1e-60;

json_t *plot_new(const char *script, enum plot_scale scale, const char *unit, const char *title, ...)
{
    va_list arguments;
    va_start(arguments, title);
    json_t *plot = json_pack("{ss ss si ss so s[] s[]}", "script", script, "name", script, "scale", scale,
                             "unit", unit, "title", json_vformat(title, arguments), "series", "marks");
    va_end(arguments);
    return plot;
}

void plot_add_series(json_t *plot, const char *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    json_object_set_new(plot, "next", json_pack("{so s[]}", "name", json_vformat(name, arguments), "points"));
    va_end(arguments);
}

static bool can_show(double value, bool logarithmic)
{
    return fabs(value) < MAX_MAGNITUDE && (!logarithmic || value > MIN_LOG_VALUE);
}

static void extend_range(json_t *plot, const char *minimum_key, const char *maximum_key, double value)
{
    json_object_set_new(plot, minimum_key, json_real(fmin(get_number(plot, minimum_key), value)));
    json_object_set_new(plot, maximum_key, json_real(fmax(get_number(plot, maximum_key), value)));
}

/* nullptr if it cannot be shown. */
static json_t *point_to_json(const json_t *plot, struct plot_point point)
{
    const int scale = (int)get_number(plot, "scale");
    if (!can_show(point.x, scale & LOG_X) || !can_show(point.y, scale & LOG_Y))
        return nullptr;
    const bool bounded =
        point.low > 0 && point.low <= point.y && point.high >= point.y && point.high < MAX_MAGNITUDE;
    return json_pack("[ffooff]", point.x, point.y, make_json_string(point.label ? point.label : ""),
                     make_json_string(point.note ? point.note : ""), bounded ? point.low : point.y,
                     bounded ? point.high : point.y);
}

void plot_point(json_t *plot, struct plot_point point)
{
    json_t *series = json_object_get(plot, "next");
    json_t *points = json_object_get(series, "points");
    if (json_array_append_new(points, point_to_json(plot, point)) != 0)
        return;
    if (json_array_size(points) == 1)
        json_array_append(json_object_get(plot, "series"), series);
    extend_range(plot, "x_least", "x_most", point.x);
    extend_range(plot, "y_least", "y_most", point.y);
}

void plot_add_mark(json_t *plot, struct plot_point mark)
{
    json_array_append_new(json_object_get(plot, "marks"), point_to_json(plot, mark));
}

int plot_count_series(const json_t *plot)
{
    return (int)get_array_size(plot, "series");
}

static void write_text(FILE *out, const char *text)
{
    size_t length = strnlen(text, MAX_TEXT_LENGTH);
    while ((text[length] & 0xc0) == 0x80)
        length--;
    char shown[MAX_TEXT_LENGTH + 4];
    snprintf(shown, sizeof shown, "%.*s%s", (int)length, text, text[length] ? "..." : "");
    write_escaped(out, MARKUP_GNUPLOT_DATA, shown);
}

static void write_block(FILE *out, const char *name, const json_t *points)
{
    fputs("\n\n", out);
    write_text(out, name);
    fputs("\ty\tlabel\tnote\tlow\thigh\n", out);
    EACH_ITEM (point, points)
        for (size_t i = 0; i < json_array_size(point); i++) {
            const json_t *value = json_array_get(point, i);
            if (json_is_string(value))
                write_text(out, json_string_value(value));
            else
                fprintf(out, "%.12g", json_number_value(value));
            fputc(i + 1 < json_array_size(point) ? '\t' : '\n', out);
        }
}

void plot_write_data(FILE *out, const json_t *plot)
{
    write_text(out, get_string(plot, "title"));
    fputc('\t', out);
    write_text(out, get_string(plot, "unit"));
    fprintf(out, "\t%d\t%zu\t%.12g\t%.12g\t%.12g\t%.12g\t", plot_count_series(plot),
            get_array_size(plot, "marks"), get_number(plot, "x_least"), get_number(plot, "x_most"),
            get_number(plot, "y_least"), get_number(plot, "y_most"));
    write_text(out, get_string(plot, "x_label"));
    fputc('\t', out);
    write_text(out, get_string(plot, "y_label"));
    fprintf(out, "\t%g\n", get_number(plot, "scale"));
    EACH_ITEM (series, json_object_get(plot, "series"))
        write_block(out, get_string(series, "name"), json_object_get(series, "points"));
    write_block(out, "marks", json_object_get(plot, "marks"));
}

static const char *find_script(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "plots/%s.gp", name);
    const struct embedded_file *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->text;
}

static bool wait_for_gnuplot(pid_t child, int messages, struct error *error)
{
    int status = 0;
    char output[MESSAGE_SIZE / 2] = "";
    if (waitpid(child, &status, 0) == child && status == 0)
        return true;
    return FAIL(error, CODE_UNAVAILABLE, "gnuplot failed: %s",
                pread(messages, output, sizeof output - 1, 0) > 0 ? output + strspn(output, " \n")
                                                                  : "no message");
}

static bool run_gnuplot(const char *directory, int commands, struct error *error)
{
    char *const words[] = {(char[]){"gnuplot"}, (char[]){"--default-settings"}, (char[]){"/dev/stdin"},
                           nullptr};
    const int messages = memfd_create("messages", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, commands, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, DIRECTORY_DESCRIPTOR, directory, O_PATH | O_DIRECTORY, 0);
    pid_t child = 0;
    const int spawn_error = posix_spawnp(&child, words[0], &actions, nullptr, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    const bool drawn = spawn_error
                           ? FAIL(error, CODE_UNAVAILABLE, "cannot run gnuplot: %s; install gnuplot-nox",
                                  strerror(spawn_error))
                           : wait_for_gnuplot(child, messages, error);
    close(messages);
    return drawn;
}

static bool save_data(const json_t *plot, const char *directory, const char *name, struct error *error)
{
    char path[PATH_MAX];
    if (!format_path(path, error, "%s/%s.dat", directory, name))
        return false;
    FILE *out = fopen(path, "we");
    if (out)
        plot_write_data(out, plot);
    return (out && fclose(out) == 0) ||
           FAIL(error, CODE_BAD_INPUT, "cannot write %.700s: %s", path, strerror(errno));
}

bool plot_draw(const json_t *plot, const char *directory, const char *name, const char *format,
               struct error *error)
{
    if (!save_data(plot, directory, name, error))
        return false;
    const int commands = memfd_create("commands", MFD_CLOEXEC);
    dprintf(commands, "cd '/dev/fd/%d'\nname = '%s'\nformat = '%s'\n%s%s", DIRECTORY_DESCRIPTOR, name, format,
            find_script("style"), find_script(get_string(plot, "script")));
    lseek(commands, 0, SEEK_SET);
    const bool drawn = run_gnuplot(directory, commands, error);
    close(commands);
    return drawn;
}
