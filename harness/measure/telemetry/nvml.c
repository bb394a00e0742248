#include "harness/measure/telemetry/nvml.h"

#include <dlfcn.h>
#include <stdio.h>

/* The values and signatures are those of nvml.h, which not every CUDA installation has. 0 is success. */
enum { NOT_FOUND = 13, CLOCK_SM = 1, CLOCK_MEMORY = 2, VERSION_SIZE = 80, UUID_SIZE = 96 };
enum { POWER_CAP = 0x4, SLOWDOWN = 0x8, SOFT_THERMAL = 0x20, HARD_THERMAL = 0x40, POWER_BRAKE = 0x80 };

typedef int plain_call();
typedef int handle_call(const char *uuid, void **gpu);
typedef int version_call(char *text, unsigned size);
typedef int uint64_call(void *gpu, unsigned long long *value);
typedef int uint32_call(void *gpu, unsigned *value);
typedef int clock_call(void *gpu, int clock, unsigned *value);
typedef int ecc_call(void *gpu, int *current, int *pending);
typedef const char *error_string_call(int result);

#define CALL(nvml, type, name, ...)                                                                          \
    (dlsym((nvml)->library, name) ? ((type *)dlsym((nvml)->library, name))(__VA_ARGS__) : NOT_FOUND)

static bool check_result(const struct nvml *nvml, int result, const char *action, struct error *error)
{
    error_string_call *name = (error_string_call *)dlsym(nvml->library, "nvmlErrorString");
    return result == 0 ||
           FAIL(error, CODE_UNAVAILABLE, "NVML cannot %s: %s", action, name ? name(result) : "no reason");
}

bool nvml_open(struct nvml *nvml, const char *uuid, struct error *error)
{
    *nvml = (struct nvml){dlopen("libnvidia-ml.so.1", RTLD_NOW), nullptr};
    if (!nvml->library)
        return FAIL(error, CODE_UNAVAILABLE, "no NVML: %s", dlerror());
    if (!check_result(nvml, CALL(nvml, plain_call, "nvmlInit_v2", ), "start", error)) {
        nvml->library = nullptr;
        return false;
    }
    static const char *const prefixes[] = {"GPU", "MIG"};
    for (int i = 0; i < COUNT_OF(prefixes); i++) {
        char name[UUID_SIZE];
        snprintf(name, sizeof name, "%s-%s", prefixes[i], uuid);
        if (check_result(nvml, CALL(nvml, handle_call, "nvmlDeviceGetHandleByUUID", name, &nvml->gpu),
                         "find the GPU", error))
            return true;
    }
    nvml_close(nvml);
    return false;
}

void nvml_close(struct nvml *nvml)
{
    if (nvml->library)
        (void)CALL(nvml, plain_call, "nvmlShutdown", );
    *nvml = (struct nvml){};
}

bool nvml_read_joules(const struct nvml *nvml, double *joules, struct error *error)
{
    unsigned long long millijoules = 0;
    const int result =
        CALL(nvml, uint64_call, "nvmlDeviceGetTotalEnergyConsumption", nvml->gpu, &millijoules);
    *joules = 1e-3 * (double)millijoules;
    return check_result(nvml, result, "read the GPU's energy", error);
}

bool nvml_is_throttled(const struct nvml *nvml)
{
    unsigned long long reasons = 0;
    /* The second is the name before CUDA 12.2. */
    return (CALL(nvml, uint64_call, "nvmlDeviceGetCurrentClocksEventReasons", nvml->gpu, &reasons) == 0 ||
            CALL(nvml, uint64_call, "nvmlDeviceGetCurrentClocksThrottleReasons", nvml->gpu, &reasons) == 0) &&
           reasons & (POWER_CAP | SLOWDOWN | SOFT_THERMAL | HARD_THERMAL | POWER_BRAKE);
}

static json_t *read_scaled_value(const struct nvml *nvml, const char *name, double scale)
{
    unsigned value = 0;
    return make_json_number(CALL(nvml, uint32_call, name, nvml->gpu, &value) == 0 ? scale * value : NAN);
}

static json_t *read_clock(const struct nvml *nvml, const char *name, int clock)
{
    unsigned mhz = 0;
    return make_json_number(CALL(nvml, clock_call, name, nvml->gpu, clock, &mhz) == 0 ? (double)mhz : NAN);
}

json_t *nvml_read_state(const struct nvml *nvml)
{
    char version[VERSION_SIZE] = "";
    int ecc = 0;
    int pending = 0;
    const bool has_version =
        CALL(nvml, version_call, "nvmlSystemGetDriverVersion", version, sizeof version) == 0;
    const bool has_ecc = CALL(nvml, ecc_call, "nvmlDeviceGetEccMode", nvml->gpu, &ecc, &pending) == 0;
    return json_pack("{so so so so so so so so}", "clock_mhz",
                     read_clock(nvml, "nvmlDeviceGetClockInfo", CLOCK_SM), "max_clock_mhz",
                     read_clock(nvml, "nvmlDeviceGetMaxClockInfo", CLOCK_SM), "memory_clock_mhz",
                     read_clock(nvml, "nvmlDeviceGetClockInfo", CLOCK_MEMORY), "power_limit_watts",
                     read_scaled_value(nvml, "nvmlDeviceGetEnforcedPowerLimit", 1e-3), "ecc",
                     has_ecc ? json_boolean(ecc) : json_null(), "driver_version",
                     has_version ? make_json_string(version) : json_null(), "pcie_generation",
                     read_scaled_value(nvml, "nvmlDeviceGetMaxPcieLinkGeneration", 1), "pcie_lanes",
                     read_scaled_value(nvml, "nvmlDeviceGetCurrPcieLinkWidth", 1));
}
