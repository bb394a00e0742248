#include "harness/cli/terminal.h"

#include "core/comm.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

#define ERASE_LINE "\r\033[K"

static struct {
    bool enabled, showing;
    double start, deadline;
} bar;

void start_progress(double deadline)
{
    bar.enabled = comm_get_rank() == 0 && isatty(STDERR_FILENO);
    bar.start = get_time();
    bar.deadline = deadline;
}

void clear_progress()
{
    if (bar.showing)
        fputs(ERASE_LINE, stderr);
    bar.showing = false;
}

void show_notice(const char *message)
{
    clear_progress();
    if (comm_get_rank() == 0)
        fprintf(stderr, "quarkmark: %s\n", message);
}

void show_progress(const char *label, double done)
{
    if (!bar.enabled)
        return;
    const double left = fmin((get_time() - bar.start) * (1 - done) / done, bar.deadline - get_time());
    const int seconds = (int)ceil(fmin(fmax(left, 0), 1e8));
    char remaining[32] = "";
    if (isfinite(left))
        snprintf(remaining, sizeof remaining, "%d:%02d left  ", seconds / 60, seconds % 60);
    char line[256];
    const int filled = (int)(done * BAR_WIDTH);
    snprintf(line, sizeof line, "[%.*s%*s] %3.0f%%  %s%s", filled, "####################", BAR_WIDTH - filled,
             "", 100 * done, remaining, label);
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, ERASE_LINE "%.*s", window.ws_col > 1 ? window.ws_col - 1 : 79, line);
    bar.showing = true;
}
