/* A run in the first version of schema 1. The file must never be updated. */
#include "tests/support/runs.h"

#define STORED "\"$QUARKMARK_SOURCE/tests/data/run-schema-1.json\""

TEST(test_stored_run_is_exported_with_time)
{
    static const char *const formats[][2] = {{"csv", "\"ok\",0.002844138"},
                                             {"gbench", "su3-na"},
                                             {"t4", "3.066960499"},
                                             {"junit", "time=\"0.002844139\""}};
    for (int i = 0; i < COUNT_OF(formats); i++)
        assert_contains(expect_exit(0, "quarkmark export " STORED " --format %s", formats[i][0]).out,
                        formats[i][1]);
}

TEST(test_stored_run_is_valid_comparison_base)
{
    assert_contains(expect_exit(0, "quarkmark compare " STORED " " STORED).out, "2.84 ms");
    expect_exit(1,
                "sed 's/0[.]00/0.01/g' " STORED " >slower.json && quarkmark compare " STORED " slower.json");
}

TEST(test_stored_run_is_reported)
{
    expect_exit(0, "quarkmark report " STORED " --output page.html");
    expect_exit(0, "grep -q '2[.]84 ms' page.html");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stored_run_is_exported_with_time),
        cmocka_unit_test(test_stored_run_is_valid_comparison_base),
        cmocka_unit_test(test_stored_run_is_reported),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
