/* Counters, energy, throttling, and a node's devices at once. */
#include "tests/support/runs.h"

#include "harness/measure/telemetry/telemetry.h"

#include <dlfcn.h>

#ifdef HAVE_PAPI
#define WITH_PAPI "-DHAVE_PAPI -lsde"
#else
#define WITH_PAPI ""
#endif

#define CASE " su3-na --backend cpu --lattice 4 "
/* A sanitizer's runtime would otherwise require to be first in the library list. */
#define WITH_METERS "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/libnvidia-ml.so.1 "

static void *load_meters(void)
{
    expect_exit(
        0, "[ -e libnvidia-ml.so.1 ] || cc -shared -fPIC -Wl,-soname,libnvidia-ml.so.1 -o libnvidia-ml.so.1 "
           "\"$QUARKMARK_SOURCE/tests/meters/meters.c\" " WITH_PAPI);
    void *meters = dlopen("./libnvidia-ml.so.1", RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(meters);
    return meters;
}

/* Each of its five applications is seven units of work. */
static bool do_work(void *work, struct error *error)
{
    (void)error;
    *(long long *)work += 35;
    return true;
}

static bool do_nothing(void *work, struct error *error)
{
    (void)work, (void)error;
    return true;
}

TEST(test_papi_measures_counters_and_energy_per_application)
{
    skip_unless(*WITH_PAPI, "built without PAPI");
    const struct workload work = {do_work, dlsym(load_meters(), "meters_work"), 5};
    const struct device device = {.threads = 2};
    const struct method method = {.counters = "sde:::meters::work", .energy_events = "sde:::meters::work"};
    struct telemetry telemetry;
    json_t *counts = nullptr;
    double joules = 0;
    ASSERT_OK(telemetry_open(&telemetry, &device, &method, &error));
    ASSERT_OK(counts = telemetry_count_events(&telemetry, work, &error));
    assert_close(get_number(counts, "sde:::meters::work"), 7, 0);
    ASSERT_OK(telemetry_measure_joules(&telemetry, work, &joules, &error));
    assert_close(joules, 7e-6, 1e-15);
    struct error stalled;
    assert_false(
        telemetry_measure_joules(&telemetry, (struct workload){do_nothing, nullptr, 1}, &joules, &stalled));
    assert_contains(stalled.message, "does not advance");
    json_decref(counts);
    telemetry_close(&telemetry);
}

TEST(test_nvml_reports_energy_state_and_throttling)
{
    void *meters = load_meters();
    unsigned long long *reasons = dlsym(meters, "meters_throttling");
    const struct device device = {.is_gpu = true, .id.uuid = "0e000000-0000-0000-0000-000000000000"};
    struct telemetry telemetry;
    double joules = 0;
    ASSERT_OK(telemetry_open(&telemetry, &device, &(struct method){.objective = OBJECTIVE_ENERGY}, &error));
    ASSERT_OK(telemetry_measure_joules(
        &telemetry, (struct workload){do_work, dlsym(meters, "meters_work"), 5}, &joules, &error));
    assert_close(joules, 7e-3, 1e-12);
    json_t *gpu = telemetry_get_state(&telemetry);
    assert_close(require_number(gpu, "power_limit_watts"), 350, 1e-9);
    assert_true(require_boolean(gpu, "ecc"));
    assert_true(json_is_null(require_value(gpu, "clock_mhz")));
    json_decref(gpu);
    *reasons = 0x1; /* idle */
    assert_false(telemetry_is_throttled(&telemetry));
    *reasons = 0x4; /* at the power cap */
    assert_true(telemetry_is_throttled(&telemetry));
    telemetry_close(&telemetry);
}

/* A software-defined event counts for the whole process, so it stays available. */
TEST(test_processor_events_are_unavailable_on_gpu_backends)
{
    skip_unless(*WITH_PAPI, "built without PAPI");
    load_meters();
    const struct method method = {.counters = "perf::TASK-CLOCK,sde:::meters::work"};
    const struct backend *const gpu_backends[] = {&cuda_backend, &opencl_backend};
    for (int i = 0; i < COUNT_OF(gpu_backends); i++) {
        const struct device device = {.backend = gpu_backends[i]};
        struct telemetry telemetry;
        ASSERT_OK(telemetry_open(&telemetry, &device, &method, &error));
        json_t *members = telemetry_to_json(&telemetry);
        assert_false(require_boolean(members, "counters.0.available"));
        assert_contains(require_string(members, "counters.0.reason"), "counts a host thread");
        assert_true(require_boolean(members, "counters.1.available"));
        json_decref(members);
        telemetry_close(&telemetry);
    }
}

TEST(test_nvml_finds_mig_instance_by_uuid)
{
    load_meters();
    struct nvml nvml;
    assert_false(nvml_open(&nvml, "0e000000-0000-0000-0000-000000000002", &(struct error){}));
    ASSERT_OK(nvml_open(&nvml, "0e000000-0000-0000-0000-000000000001", &error));
    nvml_close(&nvml);
}

TEST(test_counters_and_energy_are_reported_with_each_time)
{
    skip_unless(*WITH_PAPI, "built without PAPI");
    load_meters();
    const json_t *run = expect_exit(0, WITH_METERS "quarkmark bench" CASE "--counters sde:::meters::lamp "
                                                   "--energy-events sde:::meters::lamp --brief --json")
                            .json;
    assert_true(require_number(run, "cases.0.best.counters.sde:::meters::lamp") > 0);
    assert_true(require_number(run, "cases.0.best.joules") > 0);

    run = expect_exit(0, WITH_METERS "quarkmark tune" CASE
                                     "--objective energy --energy-events sde:::meters::lamp "
                                     "--set layout=aos --set recon=12 --set prefetch=0 --json")
              .json;
    assert_close(require_number(run, "cases.0.gain"),
                 require_number(run, "cases.0.default.joules") / require_number(run, "cases.0.best.joules"),
                 1e-9);
    assert_contains(expect_exit(0, "quarkmark best" CASE "--objective energy").out, "work for a joule");
    expect_exit(4, "quarkmark best" CASE);
}

TEST(test_unavailable_counter_has_reason_and_no_value)
{
    const json_t *run = expect_exit(0, "quarkmark bench" CASE "--counters --energy --brief --json").json;
    if (require_boolean(run, "counters.0.available")) {
        assert_true(require_number(run, "cases.0.best.counters.cycles") > 0);
    } else {
        assert_contains(require_string(run, "counters.0.reason"), "PAPI");
        assert_true(json_is_null(require_value(run, "cases.0.best.counters.cycles")));
    }
    if (!require_boolean(run, "energy.available"))
        assert_command_rejected(5, "quarkmark tune" CASE "--objective energy", "PAPI");
    assert_int_equal(require_length(expect_exit(0, "quarkmark info --json").json, "counters"), 3);
}

TEST(test_all_devices_are_timed_individually_and_concurrently)
{
    require_opencl();
    const json_t *run =
        expect_exit(0, "POCL_DEVICES='basic basic' quarkmark bench su3-na --backend opencl --lattice 4 "
                       "--device all --brief --output node.json --json")
            .json;
    const int devices = require_length(run, "machine.devices");
    skip_unless(devices > 1, "the OpenCL platform is not PoCL, and has one device");
    assert_every_variant(run, devices, "ok");
    assert_string_equal(require_string(run, "scope"), "node");
    assert_int_equal(require_number(run, "cases.1.device"), require_number(run, "machine.devices.1.index"));
    assert_true(require_number(run, "cases.1.best.alone_seconds") > 0);
    require_program("gnuplot");
    assert_int_equal(
        require_number(expect_exit(0, "quarkmark report node.json --json").json, "spreads.0.count"), devices);
    assert_contains(expect_exit(0, "cat report.html").out, "Sharing a node");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_papi_measures_counters_and_energy_per_application),
        cmocka_unit_test(test_nvml_reports_energy_state_and_throttling),
        cmocka_unit_test(test_processor_events_are_unavailable_on_gpu_backends),
        cmocka_unit_test(test_nvml_finds_mig_instance_by_uuid),
        cmocka_unit_test(test_counters_and_energy_are_reported_with_each_time),
        cmocka_unit_test(test_unavailable_counter_has_reason_and_no_value),
        cmocka_unit_test(test_all_devices_are_timed_individually_and_concurrently),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
