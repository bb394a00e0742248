/* Mock instruments with readings that a test controls: PAPI's software-defined events, and the NVML functions
 * that the harness calls. The test builds this as libnvidia-ml.so.1. */
#include <string.h>
#include <time.h>

/* NOLINTBEGIN(misc-unused-parameters): PAPI and NVML define these signatures. */
long long meters_work;
unsigned long long meters_throttling;

#ifdef HAVE_PAPI
#include <sde_lib.h>

/* One watt. */
static long long read_microjoules(void *unused)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

__attribute__((constructor)) static void define_events(void)
{
    papi_handle_t handle = papi_sde_init("meters");
    papi_sde_register_counter(handle, "work", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long, &meters_work);
    papi_sde_register_counter_cb(handle, "lamp", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long,
                                 read_microjoules, nullptr);
}
#endif

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **gpu)
{
    *gpu = &meters_work;
    return strcmp(uuid, "GPU-0e000000-0000-0000-0000-000000000000") != 0 &&
           strcmp(uuid, "MIG-0e000000-0000-0000-0000-000000000001") != 0;
}

/* As on a real GPU, the counter advances in discrete steps. */
int nvmlDeviceGetTotalEnergyConsumption(void *gpu, unsigned long long *millijoules)
{
    *millijoules = (unsigned long long)(meters_work / 700 * 700);
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons)
{
    *reasons = meters_throttling;
    return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void *gpu, unsigned *milliwatts)
{
    *milliwatts = 350000;
    return 0;
}

int nvmlDeviceGetEccMode(void *gpu, int *current, int *pending)
{
    *current = *pending = 1;
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
