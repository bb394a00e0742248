#include "harness/jobs/solve/run.h"

#include "core/io/npy.h"
#include "core/memory.h"
#include "harness/cases.h"
#include "harness/jobs/solve/tuning.h"
#include "harness/machine.h"
#include "harness/support/parse.h"
#include "harness/tune/selection.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

constexpr int MAX_MASSES = 256;

struct masses {
    int count;
    double value[MAX_MASSES];
};

struct run_state {
    /* The options, which say what is solved. */
    struct solve_task task; /* with the current mass */
    const char *mass_list, *kappa_list;
    int point_source; /* 0 for a random source */
    bool tune;
    const char *solution_path;

    struct masses masses; /* from either list */
    json_t *settings;     /* as given; they say how it is solved */
    struct cases cases;
    struct field source, solution;
    struct npy_file file;
};

/* Whether some comma joins two items, neither with a decimal point, that could be one number. */
static bool may_have_decimal_comma(const char *text)
{
    for (const char *comma = strchr(text, ','); comma; text = comma + 1, comma = strchr(text, ','))
        if (text + strcspn(text, ".eE,") == comma && isdigit((unsigned char)comma[1]) &&
            comma[1 + strcspn(comma + 1, ".,")] != '.')
            return true;
    return false;
}

static bool parse_masses(struct masses *masses, const char *text, bool kappas, struct error *error)
{
    char item[ITEM_SIZE];
    if (may_have_decimal_comma(text))
        return FAIL(error, CODE_BAD_INPUT,
                    "a comma may be a decimal mark, and decimal commas are not accepted: write one value as "
                    "0.2, and a list as 0.0,2.0");
    for (double value = 0; read_next_item(&text, ',', item); masses->count++) {
        if (masses->count == MAX_MASSES)
            return FAIL(error, CODE_BAD_INPUT, "a command takes at most %d values", MAX_MASSES);
        if (!parse_number(item, kappas ? 1e-6 : -1e6, 1e6, &value, error))
            return false;
        masses->value[masses->count] = kappas ? mass_from_kappa(value) : value;
    }
    return true;
}

static bool validate_list(const json_t *values, const char *text, bool kappas, struct error *error)
{
    if (json_object_get(values, "mass") || json_object_get(values, "kappa"))
        return FAIL(error, CODE_BAD_INPUT,
                    "give one of --mass and --kappa, once, with commas between its values");
    return parse_masses(&(struct masses){}, text, kappas, error);
}

static bool validate_masses(const json_t *values, const char *text, struct error *error)
{
    return validate_list(values, text, false, error);
}

static bool validate_kappas(const json_t *values, const char *text, struct error *error)
{
    return validate_list(values, text, true, error);
}

#define AT(member) offsetof(struct run_state, member)

const struct setting solve_option_table[] = {
    {"mass", "M[,M...]", "The bare mass m0", SETTING_TEXT, AT(mass_list), .flags = SETTING_RECORD_KEY,
     validate_masses},
    {"kappa", "K[,K...]", "Or 1 / (2 m0 + 8)", SETTING_TEXT, AT(kappa_list), .flags = SETTING_RECORD_KEY,
     validate_kappas},
    {"csw", "C", "The clover coefficient; 0 gives the Wilson operator", SETTING_NUMBER, AT(task.csw), nullptr,
     -1e3, 1e3, .flags = SETTING_RECORD_KEY},
    {"tolerance", "T", "Of |b - D x| / |b| (default 1e-10)", SETTING_NUMBER, AT(task.tolerance), nullptr,
     1e-30, 0.5, .flags = SETTING_RECORD_KEY},
    {"source", "KIND", "random (default), or point: 12 unit sources at the origin, and the pion correlator",
     SETTING_WORD, AT(point_source), "random", .words = {"random", "point"}},
    {"max-iterations", "N", "Give up a solve after this many (default 20000)", SETTING_COUNT,
     AT(task.max_iterations), nullptr, 1, 1e8},
    {"tune", nullptr,
     "First rank what is left open by time to solution, and record it; --budget limits the search",
     SETTING_SWITCH, AT(tune)},
    {"reference", nullptr, "Run the solver on the slow double-precision reference", SETTING_SWITCH,
     AT(task.on_reference)},
    {"save", "FILE", "Write the solutions, as NumPy's .npy", SETTING_TEXT, AT(solution_path),
     .flags = SETTING_OUTPUT_PATH},
    {},
};

static bool read_solve_options(struct run_state *state, const json_t *values, struct error *error)
{
    state->task.tolerance = DEFAULT_SOLVE_TOLERANCE;
    state->task.max_iterations = DEFAULT_SOLVE_ITERATIONS;
    settings_to_config(solve_option_table, values, state);
    state->task.many_sources = state->task.point_sources = state->point_source;
    if (!state->mass_list && !state->kappa_list)
        return FAIL(error, CODE_BAD_INPUT, "a solve needs --mass or --kappa");
    if (!json_object_get(values, "csw"))
        return FAIL(error, CODE_BAD_INPUT, "a solve needs --csw, which is 0 for the Wilson operator");
    if (state->tune && state->task.on_reference)
        return FAIL(error, CODE_BAD_INPUT, "--tune ranks a device's solvers, so it takes no --reference");
    return parse_masses(&state->masses, state->mass_list ? state->mass_list : state->kappa_list,
                        !state->mass_list, error);
}

/* Refuses what no solver can run on. --set is checked later, against the kernel of the solver that is chosen.
 */
static bool check_base_problem(struct problem problem, struct error *error)
{
    [[gnu::cleanup(space_free)]] struct space space = {};
    problem.kernel = get_solver_kernel(SOLVER_BICGSTAB);
    return ((problem.colors == MAX_COLORS || FAIL(error, CODE_BAD_INPUT, "solve is for su3 only")) &&
            space_make(&space, &problem, nullptr, error)) ||
           FAIL_WITH_PREFIX(error, "solve %s %s %s", lattice_name(problem.lattice).text,
                            get_group_name(problem.colors), get_precision_name(problem.precision));
}

static bool open_state(struct run_state *state, const struct job_input *input, struct error *error)
{
    const struct request *request = state->task.request = input->request;
    state->settings = json_object();
    inherit_settings(solve_setting_table, state->settings, input->values, 0);
    if (!read_solve_options(state, input->values, error))
        return false;
    if (!state->tune && isfinite(request->deadline))
        return FAIL(error, CODE_BAD_INPUT,
                    "--budget limits the search of --tune; --max-iterations limits a solve");
    if (!reconcile_solve_settings(state->settings, &request->restriction, error) ||
        !cases_open_device(&state->cases, request, error))
        return false;
    state->task.base_problem = state->cases.base_problem;
    state->task.links = &state->cases.gauge.links;
    return check_base_problem(state->task.base_problem, error) &&
           (state->cases.base_problem_count == 1 || FAIL(error, CODE_BAD_INPUT, "a solve takes one lattice"));
}

static bool open_file(struct run_state *state, bool force, struct error *error)
{
    const char *path = state->solution_path;
    const char *gauge_path = state->task.request->gauge_path;
    int leading_extents[2];
    int count = 0;
    if (!path)
        return true;
    if (!force && IS_TRUE_ON_FIRST_RANK(access(path, F_OK) == 0))
        return FAIL(error, CODE_BAD_INPUT, "%s exists; --force replaces it", path);
    if (gauge_path && IS_TRUE_ON_FIRST_RANK(is_same_file(path, gauge_path)))
        return FAIL(error, CODE_BAD_INPUT, "--save would replace the gauge file %s", path);
    if (state->masses.count > 1)
        leading_extents[count++] = state->masses.count;
    if (state->point_source)
        leading_extents[count++] = SPINOR_SIZE;
    const bool opened = npy_open(&state->file, path, state->source.lattice, leading_extents, count, error);
    state->file.staged.exclusive = !force;
    return opened;
}

static bool make_fields(struct run_state *state, bool force, struct error *error)
{
    const struct solve_task *task = &state->task;
    struct field *links = &state->cases.gauge.links;
    struct solve_config config;
    *links = make_gauge_field(task->base_problem.lattice, MAX_COLORS);
    state->source = state->solution = make_spinor_field(links->lattice);
    return make_solve_config(&config, state->settings, task->request, task->base_problem, error) &&
           memory_require(get_field_bytes(links) + 2 * get_field_bytes(&state->source), error) &&
           open_file(state, force, error) && field_allocate(&state->source, error) &&
           field_allocate(&state->solution, error) && cases_load_links(&state->cases, task->request, error);
}

static void make_source(struct run_state *state, int component)
{
    if (!state->point_source) {
        fill_random_source(&state->source, state->task.request->seed);
        return;
    }
    memset(state->source.data, 0, (size_t)get_field_bytes(&state->source));
    state->source.data[2 * (size_t)component] = comm_get_rank() == 0;
}

/* The sources stop at the first that does not converge. */
static json_t *solve_sources(struct run_state *state, const json_t *settings, int index, struct error *error)
{
    [[gnu::cleanup(solve_close)]] struct solve_context context = {};
    if (!solve_open_selected(&context, &state->task, settings, error))
        return nullptr;
    const int sources = state->point_source ? SPINOR_SIZE : 1;
    double pion[MAX_EXTENT] = {};
    [[gnu::cleanup(solve_result_free)]] struct solve_result result = {};
    bool converged = true;
    for (int k = 0; converged && k < sources; k++) {
        make_source(state, k);
        converged =
            solve_run(&context, &state->source, &state->solution, &result, error) &&
            solve_has_converged(&context, &result, error) &&
            (!state->solution_path || npy_write(&state->file, index * sources + k, &state->solution, error));
        if (converged && state->point_source)
            add_slice_norms(&state->solution, pion);
    }
    json_t *entry =
        converged || result.stop_reason > SOLVER_CONVERGED ? solve_to_json(&context, &result) : nullptr;
    if (converged && state->point_source) {
        const int slice_count = get_global_lattice(state->source.lattice).extent[DIR_T];
        comm_reduce_sum(pion, slice_count);
        for (int t = 0; t < slice_count; t++)
            json_array_append_new(get_or_add_array(entry, "pion"), make_json_number(pion[t]));
    }
    return entry;
}

static json_t *solve_kappa(struct run_state *state, int index, struct error *error)
{
    const double mass = state->task.mass = state->masses.value[index];
    json_t *tuning = nullptr;
    if (state->tune) {
        make_source(state, 0);
        tuning = solve_tune(&state->task, state->settings, &state->source, &state->solution, error);
    }
    if (tuning)
        *error = (struct error){};
    const json_t *settings =
        tuning ? json_object_get(json_object_get(tuning, "best"), "settings") : state->settings;
    json_t *entry = tuning || !state->tune ? solve_sources(state, settings, index, error) : nullptr;
    if (!entry)
        entry = json_pack("{so sf sb}", "kappa", make_json_number(kappa_from_mass(mass)), "mass", mass,
                          "converged", false);
    json_object_set_new(entry, "tuning", tuning);
    if (error->status_code != CODE_SUCCESS)
        json_object_set_new(entry, "message", make_json_string(error->message));
    return entry;
}

/* A kappa that does not converge leaves the others to be solved. */
static json_t *solve_kappas(struct run_state *state, struct error *error)
{
    json_t *document = json_pack(
        "{si so ss ss sI so so}", "schema", SCHEMA, "lattice",
        make_json_lattice(get_global_lattice(state->source.lattice)), "backend",
        state->task.on_reference ? "reference" : state->cases.device.backend->name, "source",
        state->point_source ? "point" : "random", "seed", (json_int_t)state->task.request->seed, "machine",
        machine_to_json(&state->cases.topology), "device", device_to_json(&state->cases.device));
    json_object_set_new(document, "links", describe_links(&state->cases, state->task.request));
    machine_add_grid(json_object_get(document, "machine"), state->source.lattice);
    *error = (struct error){};
    for (int i = 0; i < state->masses.count && (!error->status_code || error->status_code == CODE_WRONG);
         i++) {
        struct error kappa_error = {};
        json_t *entry = solve_kappa(state, i, &kappa_error);
        if (state->masses.count > 1)
            json_array_append_new(get_or_add_array(document, "results"), entry);
        else
            json_object_update_new(document, entry);
        keep_worse_error(error, &kappa_error);
    }
    if (state->masses.count > 1)
        json_object_set_new(document, "converged", json_boolean(error->status_code == CODE_SUCCESS));
    if (state->solution_path && error->status_code == CODE_SUCCESS && npy_commit(&state->file, error))
        json_object_set_new(document, "solution", make_json_string(state->solution_path));
    return document;
}

static void close_state(struct run_state *state)
{
    npy_close(&state->file);
    field_free(&state->source);
    field_free(&state->solution);
    cases_close(&state->cases);
    json_decref(state->settings);
}

json_t *run_solve(const struct job_input *input, struct error *error)
{
    [[gnu::cleanup(close_state)]] struct run_state state = {};
    if (input->argument_count)
        set_error(error, CODE_BAD_INPUT,
                  "'%.100s' belongs to no option: a file follows --gauge, and a list has commas",
                  input->arguments[0]);
    else if (!input->request->gauge_path && !input->request->lattice_count)
        set_error(error, CODE_BAD_INPUT, "solve needs --gauge FILE, or --lattice for generated links");
    else if (open_state(&state, input, error) && make_fields(&state, input->writing.force, error))
        return solve_kappas(&state, error);
    return nullptr;
}

json_t *find_solve_record(const struct job_input *input, struct error *error)
{
    [[gnu::cleanup(close_state)]] struct run_state state = {};
    if (!open_state(&state, input, error) ||
        !(state.masses.count == 1 || FAIL(error, CODE_BAD_INPUT, "a record is for one mass or kappa")))
        return nullptr;
    state.task.mass = state.masses.value[0];
    const struct job_key key = make_solve_key(&state.task);
    return require_job_record(input->request, &key, "kappa, csw, tolerance", "solve", error);
}
