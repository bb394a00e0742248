/* `model scaling`, in limits that have a closed-form result. */
#include "tests/support/runs.h"

#define MODEL "quarkmark model scaling --json --lattice 16 --cg-iterations 1 --sap-iterations 1 "
#define FAST_NODE "--bandwidth 1e8 --gflops 1e8 "

TEST(test_zero_cost_network_scales_ideally_up_to_block_count)
{
    const json_t *model =
        expect_exit(0, MODEL "--bandwidth 0.01 --gflops 1 --network 1e8 --latency 0.001").json;
    assert_true(require_boolean(model, "predicted"));
    assert_int_equal(require_length(model, "points"), 9);
    assert_int_equal(require_number(model, "points.8.nodes"), 256);
    assert_close(require_number(model, "points.0.cg.seconds") / require_number(model, "points.8.cg.seconds"),
                 256, 0.01);
    assert_close(require_number(model, "points.0.sap.seconds") /
                     require_number(model, "points.8.sap.seconds"),
                 256, 0.01);
}

/* On 2 nodes an exchange sends 2 faces of 16^3 / 2 half spinors of 48 bytes. */
TEST(test_slow_network_adds_halo_and_reduction_time)
{
    const json_t *model = expect_exit(0, MODEL FAST_NODE "--network 0.1 --latency 100").json;
    const double exchange = 100e-6 + 4096 * 48 / 0.1e9;
    assert_close(require_number(model, "points.1.cg.seconds"), 4 * exchange + 3 * 100e-6, 1e-8);
    assert_close(require_number(model, "points.1.sap.seconds"), 10 * exchange + 4 * 100e-6, 1e-8);
    assert_string_equal(require_string(model, "points.1.cg.bound"), "network");
    assert_true(json_is_null(require_value(model, "sap_overtakes_cg_at")));
}

TEST(test_sap_is_faster_than_cg_when_break_even_is_below_iteration_ratio)
{
    const char *command = "quarkmark model scaling --bandwidth 400 --gflops 6000 --network 25 --latency 2 "
                          "--cg-iterations 300 --sap-iterations 100";
    const json_t *model = expect_exit(0, "%s --json", command).json;
    const double nodes = require_number(model, "sap_overtakes_cg_at");
    assert_true(nodes > 1000);
    EACH_ITEM (point, require_value(model, "points"))
        assert_int_equal(require_number(point, "break_even") < 3, require_number(point, "nodes") >= nodes);
    assert_contains(expect_exit(0, "%s", command).out, "SAP is predicted to overtake CG at");
}

TEST(test_rates_are_read_from_files_unless_given)
{
    expect_exit(0, "echo '{\"schema\": 1, \"command\": \"halo\", \"latency_seconds\": 3e-6, "
                   "\"gb_per_second\": 7}' >halo.json");
    const json_t *model = expect_exit(0, MODEL FAST_NODE "halo.json --network 9").json;
    assert_close(require_number(model, "latency_seconds"), 3e-6, 0);
    assert_close(require_number(model, "network_gb_per_second"), 9, 0);
    assert_command_rejected(2, "quarkmark model scaling halo.json", "--bandwidth and --gflops");
    assert_command_rejected(2, "quarkmark model scaling " FAST_NODE, "--network and --latency");
    assert_command_rejected(2, "quarkmark model scaling halo.json --lattice 12 " FAST_NODE, "multiple of 8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_zero_cost_network_scales_ideally_up_to_block_count),
        cmocka_unit_test(test_slow_network_adds_halo_and_reduction_time),
        cmocka_unit_test(test_sap_is_faster_than_cg_when_break_even_is_below_iteration_ratio),
        cmocka_unit_test(test_rates_are_read_from_files_unless_given),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
