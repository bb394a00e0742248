/* Command-line options. Each is described once, and a command lists those that it takes. */
#ifndef HARNESS_CLI_OPTIONS_H
#define HARNESS_CLI_OPTIONS_H

#include "harness/jobs/job.h"
#include "harness/jobs/models/scaling.h"
#include "harness/support/parse.h"

#include <sys/stat.h>

/* In billions a second. */
constexpr double MIN_RATE = 1e-3;
constexpr double MAX_RATE = 1e8;

struct options {
    const struct command *command;
    char **arguments; /* what is not an option */
    int argument_count;
    json_t *given;  /* its keys are the names of the options on the command line */
    json_t *values; /* of the options that are settings of a job */
    struct request request;
    const char *kernel_dirs[MAX_PLUGIN_KERNELS];
    int kernel_dir_count;
    bool coverage_given, all_devices;

    bool json;
    int format; /* an index in the command's own list of formats */
    const char *output;
    struct stat output_status; /* of --output before the work; zero if it did not exist */
    struct gauge_writing writing;

    /* Of single commands. A number is 0 unless given. */
    bool nearest, repetitions, run_commands, talk;
    const char *replay, *plot_directory;
    int processes, rounds;
    double threshold, latency_microseconds;
    json_t *prices;
    const struct suite_size *size;
    struct model_parameters model;
};

struct option_spec {
    const char *name;
    const char *value; /* its placeholder in the help; nullptr for a switch */
    const char *help;
    /* One of these four takes the value. A message need not name the option. */
    bool (*parse)(struct options *options, const char *text, struct error *error);
    const struct setting *member;  /* of struct options */
    const struct setting *setting; /* of a job */
    const char *const *formats;    /* the words of a --format */
};

#define OPTION_MEMBER(name, ...)                                                                             \
    .member = &(const struct setting)                                                                        \
    {                                                                                                        \
        .offset = offsetof(struct options, name), .type = __VA_ARGS__                                        \
    }

bool is_option_given(const struct options *options, const char *name);

/* Loads the directories of --kernel-dir, and looks up the kernels that the arguments name. */
bool parse_kernels(struct options *options, struct error *error);

extern const struct option_spec json_option, grid_option, output_option, results_option;
extern const struct option_spec lattice_option, group_option, precision_option, set_option;
extern const struct option_spec kernel_dir_option, residency_option;
extern const struct option_spec gauge_option, ignore_checksum_option, links_option, seed_option;
extern const struct option_spec backend_option, device_option, threads_option, cc_option, cflags_option;
extern const struct option_spec budget_option, timeout_option;

#define CASE_OPTIONS &lattice_option, &group_option, &precision_option
#define DEVICE_OPTIONS &backend_option, &device_option, &threads_option, &cc_option, &cflags_option

#endif
