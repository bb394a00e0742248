/* The man page. */
#include "harness/cli/command.h"

#include <string.h>

/* Text that roff shows verbatim, so that an example can be pasted. */
static void print_escaped(const char *text, size_t length)
{
    static const char special[] = "\\-'`^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
    fputs("\\&", stdout);
    for (size_t i = 0; i < length; i++) {
        const char *found = strchr(special, text[i]);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(text[i]);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text, strlen(text));
    fputs(after, stdout);
}

static void print_option(const struct option_spec *option)
{
    print_between(".TP\n\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_between(" \\fI", option->value, "\\fR");
    print_between("\n", option->help, "\n");
}

/* An indented line is an example, and any other a paragraph. */
static void print_details(const char *text)
{
    for (size_t length = 0; *(text += strspn(text, "\n")); text += length) {
        const bool example = *text == ' ';
        length = strcspn(text, "\n");
        fputs(example ? ".EX\n" : ".PP\n", stdout);
        print_escaped(text, length);
        fputs(example ? "\n.EE\n" : "\n", stdout);
    }
}

static void print_command(const struct command *command)
{
    print_between(".SS quarkmark ", command->name, " ");
    print_between("", command->arguments ? command->arguments : "", "\n");
    print_between("", command->summary, ".\n");
    print_details(command->details);
    for (int i = 0; i < MAX_COMMAND_OPTIONS && command->options[i]; i++)
        print_option(command->options[i]);
}

static void print_table(const char *title, const char *const (*rows)[2], int count)
{
    printf(".SH %s\n", title);
    for (int i = 0; i < count; i++) {
        print_between(".TP\n\\fB", rows[i][0], "\\fR\n");
        print_between("", rows[i][1], "\n");
    }
}

void print_manual(const struct command *const *commands, int count)
{
    static const char *const codes[][2] = {
        {"0", "Success"},
        {"1", "Slower"},
        {"2", "Bad usage or input"},
        {"3", "Wrong, failed or not converged"},
        {"4", "Inconclusive or not comparable"},
        {"5", "Backend, device or memory unavailable"},
    };
    static const char *const variables[][2] = {
        {"QUARKMARK_RESULTS", "The folder of runs and recorded bests (default $XDG_DATA_HOME/quarkmark, else "
                              "~/.local/share/quarkmark)"},
        {"XDG_CACHE_HOME", "Holds the compile cache, quarkmark/ (default ~/.cache)"},
        {"QUARKMARK_CACHE_MB", "The limit of the compile cache"},
        {"CUDA_HOME", "The CUDA Toolkit (default /usr/local/cuda)"},
    };
    puts(".nr HY 0\n.TH QUARKMARK 1 \"\" \"quarkmark " QUARKMARK_VERSION "\"\n"
         ".nh\n.ad l\n"
         ".SH NAME\nquarkmark \\- verify, time and tune lattice QCD kernels\n"
         ".SH SYNOPSIS\n\\fBquarkmark\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n.br\n"
         "\\fBquarkmark\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
         ".SH OPTIONS\nEvery command takes these.");
    print_option(&(struct option_spec){.name = "help", .help = "Show the command's options"});
    print_option(&json_option);
    puts(".SH COMMANDS");
    for (int i = 0; i < count; i++)
        print_command(commands[i]);
    print_table("EXIT STATUS", codes, COUNT_OF(codes));
    print_table("ENVIRONMENT", variables, COUNT_OF(variables));
    puts(".SH SEE ALSO\nThe manual and examples in share/doc/quarkmark, beside the program's folder.");
}
