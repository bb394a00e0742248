/* The options of the commands that read or write gauge files. */
#ifndef HARNESS_CLI_GAUGE_FILES_H
#define HARNESS_CLI_GAUGE_FILES_H

#include "harness/cases.h"
#include "harness/cli/command.h"

bool parse_one_lattice(struct options *options, const char *text, struct error *error);

extern const struct option_spec file_lattice_option, input_format_option;
extern const struct option_spec format_option, output_precision_option, force_option;

#endif
