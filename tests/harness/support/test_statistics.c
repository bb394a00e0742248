/* Medians, their intervals, ties, and the order of exit codes. */
#include "tests/support/support.h"

#include "harness/tune/retiming.h"

#include <math.h>

/* 1 to count, out of order. */
static struct samples make_shuffled_samples(int count)
{
    struct samples samples = {.count = count};
    for (int i = 0; i < count; i++)
        samples.value[i] = i * 211 % count + 1;
    return samples;
}

/* The ranks are those of the sign test at 5%. */
TEST(test_interval_has_tabulated_ranks)
{
    const int ranks[][2] = {{6, 1},  {8, 1},   {9, 2},    {10, 2},  {12, 3},
                            {20, 6}, {30, 10}, {100, 40}, {200, 86}};
    for (int i = 0; i < COUNT_OF(ranks); i++) {
        const struct samples samples = make_shuffled_samples(ranks[i][0]);
        const struct estimate estimate = estimate_median(&samples);
        assert_close(estimate.median, (samples.count + 1) / 2.0, 0);
        assert_close(estimate.low, ranks[i][1], 0);
        assert_close(estimate.high, samples.count + 1 - ranks[i][1], 0);
    }
    assert_true(isnan(estimate_median(&(const struct samples){}).median));
    assert_close(estimate_spread((struct estimate){10, 9, 12}), 0.15, 1e-15);
}

TEST(test_outlier_does_not_change_median_or_interval)
{
    struct samples samples = {9, {5, 1e9, 3, 4, 2, 6, 1, 8, 7}};
    const struct estimate estimate = estimate_median(&samples);
    assert_close(estimate.median, 5, 0);
    assert_close(estimate.high, 8, 0);
    assert_close(samples.value[1], 1e9, 0);
}

/* Machine speed drifts twentyfold, and one variant is slower by `factor`, plus or minus `noise`. */
static bool is_classified_slower(double factor, double noise)
{
    struct trial base = {.timing.samples = make_shuffled_samples(20)};
    struct trial other = base;
    for (int i = 0; i < other.timing.samples.count; i++)
        other.timing.samples.value[i] *= factor + (i % 2 ? noise : -noise);
    return is_clearly_slower(&other, &base);
}

TEST(test_tie_is_broken_only_by_difference_above_noise_and_one_percent)
{
    assert_true(is_classified_slower(1.03, 0.01));
    assert_false(is_classified_slower(1.03, 0.1));
    assert_false(is_classified_slower(1.005, 0));
    assert_false(is_classified_slower(1, 0));
    assert_false(is_classified_slower(0.9, 0));
}

TEST(test_exit_codes_take_precedence_in_documented_order)
{
    const enum status_code order[] = {2, 3, 5, 1, 4, 0};
    for (int i = 0; i < COUNT_OF(order); i++)
        for (int k = 0; k < COUNT_OF(order); k++)
            assert_int_equal(get_worse_status(order[i], order[k]), order[MIN(i, k)]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_interval_has_tabulated_ranks),
        cmocka_unit_test(test_outlier_does_not_change_median_or_interval),
        cmocka_unit_test(test_tie_is_broken_only_by_difference_above_noise_and_one_percent),
        cmocka_unit_test(test_exit_codes_take_precedence_in_documented_order),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
