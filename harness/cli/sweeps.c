/* verify, bench, tune and inspect: the commands that print a run. */
#include "harness/cli/gauge_files.h"
#include "harness/cli/study.h"
#include "harness/cli/tables.h"
#include "harness/jobs/bench/replay.h"
#include "harness/jobs/bench/run.h"
#include "harness/process/comm.h"
#include "harness/runs/read.h"

static enum status_code run_worker(void *context, struct watchdog *watchdog)
{
    const struct options *options = context;
    struct error error;
    char saved[PATH_MAX];
    json_t *run = perform_run(options->command->task, &options->request, watchdog, saved, &error);
    return finish_run_command(options, run, write_run, saved, &error);
}

static enum status_code run_task(struct options *options)
{
    struct error error;
    enum status_code status_code = CODE_SUCCESS;
    if (parse_kernels(options, &error) && can_write_output(options, OUTPUT_RUN, &error) &&
        run_supervised(run_worker, options, options->request.deadline, &status_code, &error))
        return status_code;
    return finish_command(options, nullptr, nullptr, &error);
}

static json_t *read_base(const struct options *options, struct error *error)
{
    const struct request *request = &options->request;
    if (!is_restricted(&request->restriction) && !request->unit_links && !request->residencies.count &&
        !(request->kernel_count + request->lattice_count + request->colors.count + request->precisions.count))
        return run_read(options->replay, error);
    return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                          "--replay gives the cases and variants, so it takes no kernel, --lattice, --group, "
                          "--precision, --links, --residency or --set");
}

static json_t *bench_once(const struct options *options, struct error *error)
{
    struct request request = options->request;
    struct node node = {};
    for (enum axis axis = 0; axis < AXES; axis++)
        if (request.restriction.allowed[axis].count > 1)
            return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                                  "--device all and --processes time one variant a case, but --set gives %s "
                                  "several values",
                                  get_axis_name(axis));
    if (options->processes)
        request.method = (struct method){.objective = request.method.objective,
                                         .energy_events = request.method.energy_events,
                                         .brief = true,
                                         .without_ceilings = true};
    if (options->all_devices && !find_node_devices(&node, &request, error))
        return nullptr;
    return run_on_node(&node, make_worker_task(&bench_task), &request, nullptr, error);
}

/* --processes alone replays a first, brief run. */
static json_t *bench_in_processes(const struct options *options, struct error *error)
{
    json_auto_t *base = options->replay ? read_base(options, error) : bench_once(options, error);
    if (!base || (!options->replay && (!options->processes || error->status_code != CODE_SUCCESS)))
        return json_incref(base);
    const struct replay replay = {base, options->processes ? options->processes : DEFAULT_PROCESSES,
                                  is_option_given(options, "device"), is_option_given(options, "seed"),
                                  options->all_devices};
    return replay_run(replay, &options->request, error);
}

static enum status_code run_bench(struct options *options)
{
    if (!options->replay && !options->processes && !options->all_devices)
        return run_task(options);
    struct error error = {CODE_BAD_INPUT,
                          "--replay and --processes start fresh processes, which quarkmark-mpi cannot: give "
                          "`quarkmark compare --run` a line of mpirun"};
    char saved[PATH_MAX] = "";
    json_t *run =
        !comm_has_mpi && parse_kernels(options, &error) && can_write_output(options, OUTPUT_RUN, &error)
            ? bench_in_processes(options, &error)
            : nullptr;
    if (run)
        run_finish(run, &options->request, options->request.method.unsaved ? nullptr : saved, &error);
    return finish_run_command(options, run, write_run, saved, &error);
}

static enum status_code run_inspect(struct options *options)
{
    if (!options->request.backend)
        options->request.backend = &cuda_backend;
    /* Only compilers with a register cap or with directives report a kernel's registers. */
    if (!options->request.backend->has_register_cap && !options->request.backend->by_directives) {
        const struct error error = {CODE_BAD_INPUT,
                                    "inspect compiles for the cuda and offload backends only"};
        return finish_command(options, nullptr, nullptr, &error);
    }
    if (!options->coverage_given && !options->request.exhaustive)
        options->request.coverage = COVER_PAIRS;
    return run_task(options);
}

static bool parse_cover(struct options *options, const char *text, struct error *error)
{
    static const char *const words[] = {[COVER_DEFAULT] = "default", [COVER_VALUES] = "values",
                                        [COVER_PAIRS] = "pairs",     [COVER_PRIMARY] = "mission",
                                        [COVER_ALL] = "all",         nullptr};
    int index = 0;
    options->coverage_given = parse_word(text ? text : "pairs", words, &index, error);
    options->request.coverage = (enum coverage)index;
    return options->coverage_given;
}

static bool parse_brief(struct options *options, [[maybe_unused]] const char *text,
                        [[maybe_unused]] struct error *error)
{
    struct method *method = &options->request.method;
    return method->brief = method->without_ceilings = method->unsaved = true;
}

static const struct option_spec quick_option = {"quick", nullptr, "The same as --cover pairs", parse_cover};
const struct option_spec cover_option = {
    "cover", "HOW",
    "Which variants: all; mission (layout, recon, threads_per_site and load crossed, the rest in pairs); "
    "pairs (every pair of values); values (every value); default",
    parse_cover};
static const struct option_spec exhaustive_option = {"exhaustive", nullptr, "Try every variant",
                                                     OPTION_MEMBER(request.exhaustive, SETTING_SWITCH)};
static const struct option_spec arch_option = {
    "arch", "sm_NN", "The architecture to compile for (default: this machine's GPU)",
    OPTION_MEMBER(request.device.architecture, SETTING_TEXT)};

static const struct option_spec replay_option = {
    "replay", "BASE", "Time that run's cases again, with its variants, in several fresh processes",
    OPTION_MEMBER(replay, SETTING_TEXT)};
static const struct option_spec processes_option = {
    "processes", "N", "Take each sample in a process of its own (default with --replay: 10)",
    OPTION_MEMBER(processes, SETTING_COUNT, .low = MIN_SAMPLES, MAX_SAMPLES)};
static const struct option_spec brief_option = {
    "brief", nullptr, "Sample for 50 ms, measure no ceilings and keep no run: for `compare --run`",
    parse_brief};
static const struct option_spec bench_seed_option = {
    "seed", "N", "Seed of all random numbers (default 1, or that of --replay)",
    OPTION_MEMBER(request.seed, SETTING_SEED)};

#define KERNEL_ARGUMENTS .arguments = "[KERNEL...]", .max_arguments = INT_MAX
#define SWEEP_OPTIONS                                                                                        \
    CASE_OPTIONS, &kernel_dir_option, &set_option, &budget_option, &output_option, &force_output_option,     \
        &results_option
#define INPUT_OPTIONS                                                                                        \
    &gauge_option, &input_format_option, &ignore_checksum_option, &links_option, &residency_option,          \
        &timeout_option
#define RUNNING_OPTIONS SWEEP_OPTIONS, DEVICE_OPTIONS, INPUT_OPTIONS, &seed_option

const struct command verify_command = {
    .name = "verify",
    KERNEL_ARGUMENTS,
    .summary = "Check variants against the reference",
    .details = "Naming no kernel means all that apply. The default lattice is 16.\n\nExamples:\n"
               "  quarkmark verify --quick --lattice 4x6x8x10\n"
               "  quarkmark verify landau-or --backend opencl --set load=texture",
    .options = {RUNNING_OPTIONS, &quick_option, &cover_option},
    .distributed = true,
    .run = run_task,
    .task = &verify_task,
};

const struct command bench_command = {
    .name = "bench",
    KERNEL_ARGUMENTS,
    .summary = "Verify and time the recorded best variant, else the default",
    .details = "--set times the values that it names, and keeps the other axes at their best or default. The "
               "default lattice is 16.\n\nExamples:\n"
               "  quarkmark bench su3-nn --lattice 8,16,32 --precision single,double\n"
               "  quarkmark bench landau-or --set recon=18,12,8\n"
               "  quarkmark bench --replay base.json --output new.json\n"
               "  quarkmark bench su3-nn --device all --energy --counters cycles,PAPI_L2_DCM",
    .options = {SWEEP_OPTIONS, NODE_OPTIONS, INPUT_OPTIONS, &bench_seed_option, TELEMETRY_OPTIONS,
                &objective_option, &replay_option, &processes_option, &brief_option},
    .distributed = true,
    .run = run_bench,
    .task = &bench_task,
};

const struct command tune_command = {
    .name = "tune",
    KERNEL_ARGUMENTS,
    .summary = "Search, verify, time, and record the best variant",
    .details = "The default search changes one axis at a time. A command that was killed, or ran out of "
               "budget, resumes when it is run again. The default lattice is 16.\n\nExamples:\n"
               "  quarkmark tune landau-or su3-nn --gauge conf.1200\n"
               "  quarkmark tune plaquette --lattice 24^3x48 --exhaustive --budget 600",
    .options = {RUNNING_OPTIONS, &exhaustive_option, TELEMETRY_OPTIONS, &objective_option},
    .distributed = true,
    .run = run_task,
    .task = &tune_task,
};

const struct command inspect_command = {
    .name = "inspect",
    KERNEL_ARGUMENTS,
    .summary = "Compile CUDA variants with no GPU: registers, spills, occupancy",
    .details = "It covers every pair of axis values unless told otherwise. The case's best is its default "
               "variant.\n\nExamples:\n"
               "  quarkmark inspect --arch sm_90 --cover default\n"
               "  quarkmark inspect landau-or --arch sm_80 --set threads_per_site=1,8",
    .options = {SWEEP_OPTIONS, &backend_option, &device_option, &cc_option, &cflags_option, &arch_option,
                &quick_option, &cover_option, &exhaustive_option},
    .distributed = true,
    .run = run_inspect,
    .task = &inspect_task,
};
