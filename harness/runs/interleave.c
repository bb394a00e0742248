/* Compares two commands in interleaved pairs, so that performance drift affects both equally. */
#include "harness/runs/accessors.h"
#include "harness/runs/compare.h"
#include "harness/runs/merge.h"
#include "harness/runs/read.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool has_wrong_variant(const json_t *run)
{
    EACH_ITEM (entry, json_object_get(run, "cases"))
        if (get_case_fault(entry))
            return true;
    return false;
}

/* A command that finds a wrong variant fails and still prints a run, which the comparison then reports. Any
 * other failure invalidates the run. */
static json_t *run_command(const char *command, struct error *error)
{
    /* NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): the user gave a line of shell. */
    FILE *output = popen(command, "re");
    if (!output)
        return FAIL_WITH_NULL(error, CODE_UNAVAILABLE, "cannot start a shell: %s", strerror(errno));
    size_t size = 0;
    AUTO_FREE char *text = read_stream(output, &size, error);
    const int status = pclose(output);
    json_auto_t *run = text ? document_parse(text, size, error) : nullptr;
    const int exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (run && run_check(run, error) &&
        (exit_code == CODE_SUCCESS || (exit_code == CODE_WRONG && has_wrong_variant(run)) ||
         FAIL(error, CODE_BAD_INPUT, "the run of a command that failed is not compared")))
        return json_incref(run);
    if (run && exit_code > CODE_BAD_INPUT && exit_code <= CODE_UNAVAILABLE)
        error->status_code = (enum status_code)exit_code;
    prefix_error(error, "the output of `%.300s`, which exited with %d%s", command, exit_code,
                 run || exit_code ? "" : " (it needs --json)");
    return nullptr;
}

/* Whether more rounds could change nothing. */
static bool is_conclusive(const json_t *comparison)
{
    EACH_ITEM (entry, json_object_get(comparison, "cases"))
        if (json_is_false(json_object_get(entry, "clear")))
            return false;
    return true;
}

json_t *compare_commands(const char *const commands[2], double threshold, int rounds,
                         const struct request *request, struct error *error)
{
    json_auto_t *base = nullptr;
    json_auto_t *new = nullptr;
    for (int round = 0;; round++) {
        observer_report_progress(&request->observer, "interleaving", (double)round / rounds);
        /* Old, new, new, old: neither side benefits from its order. */
        for (int turn = 0; turn < 2; turn++) {
            const int side = (round + turn) % 2;
            json_t *run = run_command(commands[side], error);
            if (!run || !pool_add(side ? &new : &base, run, error))
                return nullptr;
        }
        json_auto_t *comparison = compare_runs(base, new, (struct gate){threshold, true}, error);
        json_object_set_new(comparison, "rounds", json_integer(round + 1));
        if (!comparison || is_conclusive(comparison) || error->status_code == CODE_WRONG ||
            round + 1 >= rounds || get_time() > request->deadline)
            return json_incref(comparison);
    }
}
