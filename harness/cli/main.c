#include "core/io/filesystem.h"
#include "core/text.h"
#include "harness/cli/command.h"
#include "harness/cli/terminal.h"
#include "harness/process/comm.h"

#include <math.h>
#include <signal.h>
#include <string.h>

static const struct command *commands[32 + 2 * MAX_JOBS];
static int command_count;

/* `list` ends with nullptr. */
static void add_commands(const struct command *const *list)
{
    while (*list)
        commands[command_count++] = *list++;
}

#define ADD_COMMANDS(...) add_commands((const struct command *[]){__VA_ARGS__, nullptr})

/* The first name that matches is run, so `best gauge-fix` precedes `best`. */
static void register_commands()
{
    ADD_COMMANDS(&info_command, &list_command, &verify_command, &bench_command, &tune_command);
    for (const struct job *const *job = job_list; *job; job++)
        if ((*job)->best.name)
            ADD_COMMANDS(make_job_command(*job, &(*job)->best));
    ADD_COMMANDS(&best_command, &inspect_command, &gauge_info_command, &gauge_convert_command);
    for (const struct job *const *job = job_list; *job; job++)
        ADD_COMMANDS(make_job_command(*job, &(*job)->command));
    ADD_COMMANDS(&halo_command, &suite_command, &validate_command, &model_sap_command, &model_scaling_command,
                 &model_command, &compare_command, &report_command, &export_command,
                 make_cache_fill_command(), &cache_list_command, &cache_clear_command);
}

static void print_overview()
{
    puts("Usage: quarkmark COMMAND [OPTION...]\n"
         "Verifies, times and tunes lattice QCD kernels on CPUs and GPUs.\n");
    for (int i = 0; i < command_count; i++)
        printf("  %-15s %s\n", commands[i]->name, commands[i]->summary);
    puts("\nExamples:\n"
         "  quarkmark tune landau-or su3-nn --lattice 16\n"
         "  quarkmark best landau-or --lattice 16\n\n"
         "`quarkmark COMMAND --help` lists a command's options. Exit codes: 0 success, 1 slower, 2 bad usage "
         "or\n"
         "input, 3 wrong or failed, 4 inconclusive, 5 backend, device or memory unavailable.");
}

/* How many of the words spell the command's name; 0 if they do not. */
static int match_command_name(const struct command *command, int count, char **words)
{
    char typed[128] = "";
    for (int word_count = 1; word_count <= MIN(count, 2); word_count++) {
        append_text(typed, sizeof typed, "%s%s", word_count > 1 ? " " : "", words[word_count - 1]);
        if (strcmp(typed, command->name) == 0)
            return word_count;
    }
    return 0;
}

static bool has_word(int count, char **words, const char *word)
{
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (strcmp(words[i], word) == 0)
            return true;
    return false;
}

static enum status_code run_without_command(const struct options *options, int count, char **words)
{
    if (has_word(count, words, "--version")) {
        puts("quarkmark " QUARKMARK_VERSION);
        return CODE_SUCCESS;
    }
    if (has_word(count, words, "--manual")) {
        print_manual(commands, command_count);
        return CODE_SUCCESS;
    }
    if (has_word(count, words, "--help") || has_word(count, words, "-h") || has_word(count, words, "help")) {
        print_overview();
        return CODE_SUCCESS;
    }
    char known[512] = "";
    for (int i = 0; i < command_count; i++)
        append_text(known, sizeof known, "%s%s", i ? ", " : "", commands[i]->name);
    struct error error;
    if (count == 0 || words[0][0] == '-')
        set_error(&error, CODE_BAD_INPUT, "a command comes first: %s; see --help", known);
    else
        set_error(&error, CODE_BAD_INPUT, "unknown command '%.100s': the commands are %s", words[0], known);
    return finish_command(options, nullptr, nullptr, &error);
}

static enum status_code run_command_line(int argc, char **argv)
{
    /* What the parsers allocate lives as long as the process. */
    static struct options options = {
        .request = {.seed = DEFAULT_SEED,
                    .coverage = COVER_ALL,
                    .deadline = INFINITY,
                    .observer = {show_progress, show_notice}},
    };
    register_commands();
    options.given = json_object();
    options.values = json_object();
    options.json = has_word(argc - 1, argv + 1, "--json");
    for (int i = 0; i < command_count; i++) {
        const int word_count = match_command_name(commands[i], argc - 1, argv + 1);
        if (word_count == 0)
            continue;
        struct error error;
        options.command = commands[i];
        if (!command_parse(commands[i], argc - word_count, argv + word_count, &options, &error))
            return error.status_code == CODE_SUCCESS ? CODE_SUCCESS
                                                     : finish_command(&options, nullptr, nullptr, &error);
        if (!commands[i]->distributed && !comm_continue_serially())
            return CODE_SUCCESS;
        start_progress(options.request.deadline);
        return commands[i]->run(&options);
    }
    return run_without_command(&options, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* A write past a size limit then fails like one to a full disk, and its temporary file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    comm_initialize(&argc, &argv, has_word(argc - 1, argv + 1, "--json"));
    return (int)comm_finalize(run_command_line(argc, argv));
}
