#include "harness/measure/telemetry/host.h"

#include "core/io/filesystem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POWER_LIMIT_PATH "/sys/class/powercap/intel-rapl:0/constraint_0_power_limit_uw"

/* The first line of a sysfs file of the first allowed processor, in `text`; empty if there is none. */
static char *read_processor_file(const struct topology *topology, const char *name, char text[PATH_MAX])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", hwloc_bitmap_first(topology->allowed),
             name);
    *text = '\0';
    read_keyed_text(path, "", text);
    return text;
}

static double parse_leading_number(const char *text)
{
    const char *digits = text + strspn(text, " \t:");
    char *end = nullptr;
    const double value = strtod(digits, &end);
    return end > digits ? value : NAN;
}

static double read_number(const char *path, const char *key)
{
    char text[PATH_MAX];
    return read_keyed_text(path, key, text) ? parse_leading_number(text) : NAN;
}

json_t *read_host_state(const struct topology *topology)
{
    char text[PATH_MAX];
    const double max_khz =
        parse_leading_number(read_processor_file(topology, "cpufreq/scaling_max_freq", text));
    const char *governor = read_processor_file(topology, "cpufreq/scaling_governor", text);
    /* A memory controller is listed only where it corrects errors, but its driver may not be loaded. */
    const bool has_ecc = access("/sys/devices/system/edac/mc/mc0", F_OK) == 0;
    return json_pack("{so so so so so}", "clock_mhz",
                     make_json_number(read_number("/proc/cpuinfo", "cpu MHz")), "max_clock_mhz",
                     make_json_number(max_khz / 1e3), "governor",
                     *governor ? make_json_string(governor) : json_null(), "power_limit_watts",
                     make_json_number(read_number(POWER_LIMIT_PATH, "") / 1e6), "ecc",
                     has_ecc ? json_true() : json_null());
}

double count_host_throttle_events(const struct topology *topology)
{
    char text[PATH_MAX] = "";
    char path[PATH_MAX + 32];
    read_keyed_text("/proc/self/cgroup", "0::", text);
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.stat", text);
    read_processor_file(topology, "thermal_throttle/package_throttle_count", text);
    return fmax(parse_leading_number(text), 0) + fmax(read_number(path, "nr_throttled"), 0);
}
