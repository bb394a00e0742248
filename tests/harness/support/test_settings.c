/* The table of settings: parsing, defaults, JSON, inheritance and equality. */
#include "tests/support/support.h"

#include "harness/support/settings.h"

struct config {
    int method, steps;
    double rho;
    bool is_verbose;
};

static const struct setting table[] = {
    {"method", .type = SETTING_WORD, offsetof(struct config, method), "euler",
     .words = {"auto", "euler", "rk3"}},
    {"steps", .type = SETTING_COUNT, offsetof(struct config, steps), "3", 1, 10, .methods = 1U << 2,
     SETTING_TUNABLE | SETTING_IGNORED_ON_RESUME},
    {"rho", .type = SETTING_NUMBER, offsetof(struct config, rho), nullptr, 0, 2},
    {"verbose", .type = SETTING_SWITCH, offsetof(struct config, is_verbose)},
    {},
};

static json_t *parse_values(const char *text)
{
    json_auto_t *object = json_loads(text, 0, nullptr);
    json_t *values = nullptr;
    ASSERT_OK(values = settings_from_json(table, object, &error));
    return values;
}

TEST(test_config_uses_given_values_and_defaults_otherwise)
{
    json_auto_t *values = json_object();
    ASSERT_OK(parse_named_setting(table, "rho", "0.12345678901234568", values, &error) &&
              parse_named_setting(table, "verbose", nullptr, values, &error));
    struct config config = {};
    settings_to_config(table, values, &config);
    assert_close(config.rho, 0.12345678901234568, 0);
    assert_true(config.is_verbose);
    assert_int_equal(config.method, 1);
    assert_int_equal(config.steps, 3);
}

TEST(test_invalid_values_and_unknown_names_are_rejected)
{
    static const char *const cases[][3] = {{"steps", "11", "from 1 to 10"},
                                           {"rho", "nan", "from 0 to 2"},
                                           {"method", "rk4", "euler, rk3"},
                                           {"step", "1", "no setting 'step'"}};
    json_auto_t *values = json_object();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(parse_named_setting(table, cases[i][0], cases[i][1], values, &error));
        assert_contains(error.message, cases[i][2]);
    }
    assert_int_equal(json_object_size(values), 0);
}

TEST(test_equality_ignores_spelling_and_flagged_settings)
{
    json_auto_t *first = parse_values("{\"method\": \"RK3\", \"rho\": 1.0, \"steps\": 2}");
    json_auto_t *equivalent = parse_values("{\"method\": \"rk3\", \"rho\": \"1e0\", \"steps\": 5.0}");
    json_auto_t *unset = parse_values("{\"method\": \"auto\", \"rho\": 1}");
    assert_true(settings_equal(table, first, equivalent));
    assert_false(settings_equal(table, first, unset));
    assert_null(json_object_get(unset, "method"));
}

TEST(test_inheritance_fills_only_unset_flagged_settings)
{
    json_auto_t *source = parse_values("{\"method\": \"rk3\", \"rho\": 1, \"steps\": 2}");
    json_auto_t *values = parse_values("{\"rho\": 2}");
    inherit_settings(table, values, source, SETTING_TUNABLE);
    assert_int_equal(json_object_size(values), 2);
    inherit_settings(table, values, source, 0);
    json_auto_t *expected = parse_values("{\"method\": \"rk3\", \"rho\": 2, \"steps\": 2}");
    assert_true(json_equal(values, expected));
}

TEST(test_setting_is_listed_only_for_its_methods)
{
    const struct config config = {2, 7, 0.5};
    json_auto_t *with_steps = settings_from_config(table, &config, 2);
    json_auto_t *without_steps = settings_from_config(table, &config, 1);
    assert_int_equal(get_number(with_steps, "steps"), 7);
    assert_null(json_object_get(without_steps, "steps"));
    assert_ptr_equal(find_inapplicable_setting(table, with_steps, 1), &table[1]);
    assert_null(find_inapplicable_setting(table, with_steps, 2));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_config_uses_given_values_and_defaults_otherwise),
        cmocka_unit_test(test_invalid_values_and_unknown_names_are_rejected),
        cmocka_unit_test(test_equality_ignores_spelling_and_flagged_settings),
        cmocka_unit_test(test_inheritance_fills_only_unset_flagged_settings),
        cmocka_unit_test(test_setting_is_listed_only_for_its_methods),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
