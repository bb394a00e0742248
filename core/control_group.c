#include "core/control_group.h"

#include "core/io/filesystem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOT "/sys/fs/cgroup"

/* The word at `index`, 0 or 1, of a group's file. It is infinite for "max", -1 or a missing file. */
static double read_limit(const char *directory, const char *name, int index)
{
    char path[3 * PATH_MAX];
    char text[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (!read_keyed_text(path, "", text))
        return INFINITY;
    const double value = strtod(text + (index ? strcspn(text, " ") : 0), nullptr);
    return value > 0 ? value : INFINITY;
}

static double read_memory_limit(const char *directory)
{
    return fmin(read_limit(directory, "memory.max", 0), read_limit(directory, "memory.limit_in_bytes", 0));
}

/* The quotient of two missing files is NaN, which fmin ignores. */
static double read_processor_quota(const char *directory)
{
    return fmin(read_limit(directory, "cpu.max", 0) / read_limit(directory, "cpu.max", 1),
                read_limit(directory, "cpu.cfs_quota_us", 0) / read_limit(directory, "cpu.cfs_period_us", 0));
}

/* A limit may be set on any ancestor of the process's group. `controller` selects a line of
 * /proc/self/cgroup. */
static double find_least_limit(const char *controller, const char *root,
                               double (*read)(const char *directory))
{
    char line[PATH_MAX];
    char *group = read_keyed_text("/proc/self/cgroup", controller, line) ? strchr(line, '/') : nullptr;
    double limit = INFINITY;
    for (char *slash = group ? strchr(group, '\0') : nullptr; slash; slash = strrchr(group, '/')) {
        char directory[2 * PATH_MAX];
        *slash = '\0';
        snprintf(directory, sizeof directory, "%s%s", root, group);
        limit = fmin(limit, read(directory));
    }
    return limit;
}

double get_memory_limit_bytes()
{
    return fmin(find_least_limit("0::", ROOT, read_memory_limit),
                find_least_limit(":memory:", ROOT "/memory", read_memory_limit));
}

/* In version 1 the controller is mounted alone or together with cpuacct. */
double get_processor_quota()
{
    return fmin(find_least_limit("0::", ROOT, read_processor_quota),
                fmin(find_least_limit(":cpu:", ROOT "/cpu", read_processor_quota),
                     find_least_limit("cpu,cpuacct:", ROOT "/cpu", read_processor_quota)));
}
