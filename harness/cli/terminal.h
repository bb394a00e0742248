/* Messages and the progress bar, on standard error. */
#ifndef HARNESS_CLI_TERMINAL_H
#define HARNESS_CLI_TERMINAL_H

void show_notice(const char *message);

/* Shown only on a terminal. `done` runs from 0 to 1. */
void show_progress(const char *label, double done);
void clear_progress();

/* The progress bar counts from now, and promises no later end than `deadline`. */
void start_progress(double deadline);

#endif
