#include "harness/cli/command.h"

#include "harness/cases.h"
#include "harness/cli/terminal.h"
#include "harness/process/comm.h"

#include <argp.h>
#include <ctype.h>
#include <string.h>

enum { HELP_KEY = 'h', FIRST_KEY = 256 };

void write_json(FILE *out, const json_t *document)
{
    json_dumpf(document, out, JSON_STYLE);
    fputc('\n', out);
}

enum status_code finish_command(const struct options *options, json_t *document, document_writer *write,
                                const struct error *error)
{
    struct error reduced = error ? *error : (struct error){};
    comm_reduce_final_status(document != nullptr, &reduced);
    clear_progress();
    if (options->json) {
        if (!document)
            document = json_pack("{si}", "schema", SCHEMA);
        if (reduced.status_code != CODE_SUCCESS)
            json_object_set_new(document, "message", make_json_string(reduced.message));
        write_json(stdout, document);
    } else if (document) {
        write(stdout, document);
    }
    json_decref(document);
    const bool printed = fflush(stdout) == 0 && !ferror(stdout);
    if (reduced.status_code != CODE_SUCCESS)
        show_notice(reduced.message);
    if (!printed)
        show_notice("cannot write to standard output");
    return printed ? reduced.status_code : CODE_BAD_INPUT;
}

struct parser_state {
    const struct command *command;
    const struct option_spec *specs[MAX_COMMAND_OPTIONS + 3];
    struct options *options;
    struct error *error;
    bool has_message;
};

/* A placeholder that begins with ? marks a value that may be left out. */
static bool is_value_optional(const struct option_spec *spec)
{
    return spec->value && spec->value[0] == '?';
}

/* argp takes such a value only after =. The next word is taken too, unless it is an option or a kernel. */
static const char *consume_optional_value(struct argp_state *state)
{
    const char *word = state->next < state->argc ? state->argv[state->next] : "-";
    const char *cursor = word;
    char first[ITEM_SIZE];
    if (word[0] == '-' || !read_next_item(&cursor, ',', first) || find_kernel(first, &(struct error){}))
        return nullptr;
    state->next++;
    return word;
}

static void report_invalid_option(const struct parser_state *context, const char *word)
{
    const char *name = context->command->name;
    const size_t length = strcspn(word, "=");
    const struct option_spec *match = nullptr;
    int match_count = 0;
    /* argp accepts the start of a name. */
    for (const struct option_spec *const *spec = context->specs; *spec; spec++)
        if (length > 2 && word[1] == '-' && strncmp(word + 2, (*spec)->name, length - 2) == 0)
            match = *spec, match_count++;
    if (match_count > 1)
        set_error(context->error, CODE_BAD_INPUT,
                  "%.200s is ambiguous; `quarkmark %s --help` lists the options", word, name);
    else if (match && match->value)
        set_error(context->error, CODE_BAD_INPUT, "--%s needs a value: %s", match->name, match->help);
    else if (match)
        set_error(context->error, CODE_BAD_INPUT, "--%s takes no value", match->name);
    else
        set_error(context->error, CODE_BAD_INPUT, "%s has no option %.200s; `quarkmark %s --help` lists them",
                  name, word, name);
}

/* argp has stepped past the word, unless it stopped inside a run of letters such as -xy. */
static const char *find_invalid_word(const struct argp_state *state)
{
    const char *next = state->next < state->argc ? state->argv[state->next] : "";
    const bool letters = next[0] == '-' && isalpha((unsigned char)next[1]) && next[2];
    return letters ? next : state->argv[MAX(state->next - 1, 1)];
}

/* They follow the prose and a blank line. argp is not given them, since a line that it wraps cannot be
 * pasted. */
static const char *find_examples(const struct command *command)
{
    const char *examples = strstr(command->details, "Examples:\n");
    return examples ? examples : strchr(command->details, '\0');
}

static bool parse_option(const struct option_spec *spec, struct options *options, const char *text,
                         struct error *error)
{
    json_object_set(options->given, spec->name, json_true());
    if (spec->member)
        return parse_setting_member(spec->member, text, (char *)options + spec->member->offset, error);
    if (spec->formats)
        return parse_word(text, spec->formats, &options->format, error);
    return spec->setting ? parse_setting(spec->setting, text, options->values, error)
                         : spec->parse(options, text, error);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
static error_t parse_key(int key, char *text, struct argp_state *state)
{
    struct parser_state *context = state->input;
    if (key >= FIRST_KEY && key < FIRST_KEY + COUNT_OF(context->specs)) {
        const struct option_spec *spec = context->specs[key - FIRST_KEY];
        const char *value = !text && is_value_optional(spec) ? consume_optional_value(state) : text;
        if (parse_option(spec, context->options, value, context->error))
            return 0;
        prefix_error(context->error, "--%s %.200s", spec->name, value ? value : "");
        context->has_message = true;
        return EINVAL;
    }
    if (key == HELP_KEY) {
        char name[64];
        snprintf(name, sizeof name, "quarkmark %s", context->command->name);
        argp_help(state->root_argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_LONG | ARGP_HELP_DOC, name);
        printf("\n%s\n", find_examples(context->command));
        context->error->status_code = CODE_SUCCESS;
        context->has_message = true;
        return ECANCELED;
    }
    if (key == ARGP_KEY_ERROR && !context->has_message)
        report_invalid_option(context, find_invalid_word(state));
    if (key != ARGP_KEY_ARGS)
        return ARGP_ERR_UNKNOWN;
    context->options->arguments = state->argv + state->next;
    context->options->argument_count = state->argc - state->next;
    return 0;
}

bool command_parse(const struct command *command, int count, char **words, struct options *options,
                   struct error *error)
{
    struct parser_state context = {
        .command = command, .specs = {&json_option}, .options = options, .error = error};
    struct argp_option table[COUNT_OF(context.specs) + 2] = {
        {"help", HELP_KEY, nullptr, 0, "Show this help", -1}};
    int spec_count = 1;
    for (int i = 0; i < MAX_COMMAND_OPTIONS && command->options[i]; i++)
        context.specs[spec_count++] = command->options[i];
    if (command->distributed)
        context.specs[spec_count++] = &grid_option;
    for (int i = 0; i < spec_count; i++) {
        const struct option_spec *spec = context.specs[i];
        table[i + 1] = (struct argp_option){spec->name, FIRST_KEY + i, spec->value, 0, spec->help, 1};
        if (is_value_optional(spec)) {
            table[i + 1].arg++;
            table[i + 1].flags = OPTION_ARG_OPTIONAL;
        }
    }
    char text[4096];
    const int prose_length = MAX((int)(find_examples(command) - command->details) - 2, 0);
    snprintf(text, sizeof text, "%s.%s%.*s", command->summary, prose_length ? "\v" : "", prose_length,
             command->details);
    const struct argp parser = {
        .options = table, .parser = parse_key, .args_doc = command->arguments, .doc = text};
    if (argp_parse(&parser, count, words, ARGP_NO_ERRS | ARGP_NO_HELP | ARGP_NO_EXIT, nullptr, &context) != 0)
        return false;
    return (options->argument_count >= command->min_arguments &&
            options->argument_count <= command->max_arguments) ||
           FAIL(error, CODE_BAD_INPUT, "usage: quarkmark %s [OPTION...] %s", command->name,
                command->arguments ? command->arguments : "");
}
