/* --kernel-dir, on copies of examples/rectangle. */
#include "tests/support/runs.h"

#include "core/text.h"

#include <string.h>

#define CASE " --kernel-dir 'my kernel' --lattice 2x4x6x8 "
#define ON_CPU CASE "--backend cpu --threads 1 --group su2 "
#define VERIFY "quarkmark verify --cover default" ON_CPU
/* For a kernel with a deliberate fault, which may also cause a compiler warning. */
#define VERIFY_ALLOWING_WARNINGS "PATH=\"$QUARKMARK_BUILD:$QUARKMARK_SYSTEM_PATH\" " VERIFY

/* `change` is a shell command, which runs in the copied directory. */
static void copy_example(const char *change)
{
    expect_exit(0,
                "rm -rf 'my kernel' && cp -R \"$QUARKMARK_SOURCE/examples/rectangle\" 'my kernel' && "
                "cd 'my kernel' && %s",
                change);
}

static int count_axis_values(const json_t *run, const char *axis)
{
    json_t *seen = json_object();
    EACH_ITEM (variant, require_value(run, "cases.0.variants")) {
        char value[64] = "";
        json_dumpb(require_value(require_value(variant, "axes"), axis), value, sizeof value - 1,
                   JSON_ENCODE_ANY);
        json_object_set_new(seen, value, json_true());
    }
    const int count = (int)json_object_size(seen);
    json_decref(seen);
    return count;
}

static void check_sweep(const char *command, bool has_load_paths)
{
    copy_example("true");
    const json_t *run = expect_exit(0, "%s --json --cover %s" CASE, command, get_main_coverage()).json;
    assert_every_variant(run, 1, "ok");
    assert_string_equal(require_string(run, "cases.0.kernel"), "rectangle");
    assert_int_equal(count_axis_values(run, "layout"), 3);
    assert_int_equal(count_axis_values(run, "recon"), 3);
    if (has_load_paths)
        assert_int_equal(count_axis_values(run, "load"), 3);
}

TEST(test_example_variants_pass_on_cpu_and_offload)
{
    check_sweep("quarkmark verify --backend cpu", false);
    check_sweep("OMP_TARGET_OFFLOAD=DISABLED quarkmark verify --backend offload", false);
}

TEST(test_example_variants_pass_on_opencl)
{
    require_full_test();
    require_opencl();
    check_sweep("quarkmark verify --backend opencl", true);
}

TEST(test_example_compiles_for_cuda)
{
    require_cuda_toolkit();
    check_sweep("quarkmark inspect --arch sm_90", true);
}

TEST(test_best_record_is_valid_until_source_changes)
{
    copy_example("true");
    expect_exit(0, "quarkmark tune --set layout=aosoa --set recon=4 --set lanes=4 --set prefetch=0 "
                   "--budget 3.5 --output base.json" ON_CPU);
    expect_exit(0, "quarkmark bench --replay base.json --processes 6 --brief --kernel-dir 'my kernel'");
    assert_command_rejected(2, "quarkmark bench --replay base.json", "needs --kernel-dir");
    copy_example("sed -i '1s/R(n)/The loop/' device.h");
    expect_exit(0, "quarkmark best rectangle" ON_CPU);
    copy_example("sed -i 's/later/two_later/' device.h");
    expect_exit(4, "quarkmark best rectangle" ON_CPU);
}

/* The program cannot find the source tree: it is given no path to it, and runs outside it. */
TEST(test_installed_program_needs_only_kernel_directory)
{
    expect_exit(0, "MAKEFLAGS= make -s -C \"$QUARKMARK_SOURCE\" BUILD=\"$QUARKMARK_BUILD\" -o all "
                   "-o \"$QUARKMARK_BUILD/quarkmark.1\" install PREFIX=\"$PWD/tools\"");
    assert_contains(
        expect_exit(0,
                    "cd tools && env -i PATH=\"$QUARKMARK_SYSTEM_PATH\" HOME=\"$PWD\" bin/quarkmark verify "
                    "--kernel-dir share/doc/quarkmark/examples/rectangle --backend cpu --group su2 "
                    "--precision double --lattice 3x5x2x7 --cover default")
            .out,
        "rectangle 3x5x2x7 su2 double: 1 ok");
}

static struct digest get_source_hash(void)
{
    struct digest digest = {""};
    append_text(digest.text, sizeof digest.text, "%s",
                require_string(expect_exit(0, VERIFY "--json").json, "cases.0.source_hash"));
    return digest;
}

TEST(test_editor_formatting_does_not_change_kernel)
{
    const char *const changes[] = {
        "sed -i 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/' *",
        "for f in *; do tr '\\n' '\\r' <$f >x && mv x $f; done",
        "truncate -s -1 * && sed -i '1s/R(n)/\\xe9 #include \"x\"/' device.h",
        "printf '\\0\\5' >._kernel.c && ln -s nowhere .#kernel.c && cp kernel.c kernel.c~ && touch README",
        "sed -i 's/#include /  # include/' *",
    };
    copy_example("true");
    const struct digest original_hash = get_source_hash();
    for (int i = 0; i < COUNT_OF(changes); i++) {
        copy_example(changes[i]);
        assert_string_equal(get_source_hash().text, original_hash.text);
    }
}

TEST(test_directory_may_contain_several_kernels_with_shared_headers)
{
    copy_example("mv device.h loop.h && printf '/*\\n#include \"gone.h\"\\n*/\\n#include \"./loop.h\"\\n' "
                 ">device.h && "
                 "sed 's/\"rectangle\"/\"second\"/' kernel.c >second.c");
    assert_every_variant(expect_exit(0, VERIFY "--json").json, 2, "ok");
    assert_int_equal(
        require_length(expect_exit(0, "quarkmark list second triad --json" ON_CPU).json, "kernels"), 2);
}

TEST(test_kernel_output_field_may_be_host_resident)
{
    copy_example("rm * && cp \"$QUARKMARK_SOURCE\"/tests/own/* .");
    assert_every_variant(expect_exit(0, VERIFY "--json --residency device,transfer,convert").json, 3, "ok");
    assert_every_variant(
        expect_exit(0, "quarkmark verify --json --backend cpu --kernel-dir 'my kernel' --lattice 3x2x4x5 "
                       "--cover default --residency convert")
            .json,
        1, "ok");
}

TEST(test_description_errors_are_reported)
{
#define EDIT(script) "sed -i '" script "' kernel.c"
    static const char *const invalid_edits[][2] = {
        {"cd .. && rm -r my*", "No such file"},
        {"cd .. && rm -r my* && touch 'my kernel'", "name the folder"},
        {"rm kernel.c", "no .c file"},
        {"rm device.h", "\"device.h\" is not built in"},
        {": >device.h", "does not define at_site"},
        {"mkfifo pipe.h", "not a plain file"},
        {"truncate -s 2M device.h", "at most 1 MiB"},
        {"touch $(seq -f %g.h 200)", "more than 128"},
        {"iconv -t UTF-16 kernel.c >x && mv x kernel.c", "save it as UTF-8"},
        {"cp kernel.c copy.c", "the name rectangle is taken"},
        {EDIT("s/\"rectangle\"/\"Polyakov\"/"), "is taken"},
        {EDIT("s/\"rectangle\"/\"..\\/x\"/"), ".name is a letter"},
        {EDIT("s/quarkmark_kernel/mine/"), "does not define `const struct qm_kernel quarkmark_kernel`"},
        {EDIT("s/long double sum/lung double sum/"), "kernel.c:23:"},
        {EDIT("s/matrix.h/matrices.h/"), "kernel.c:3: \"core/reference/matrices.h\""},
        {EDIT("s/lattice_volume(links->lattice)/lattice_is_even(links->lattice)/"), "lattice_is_even"},
        {EDIT("s/version = 1/version = 2/"), "descriptions of version 1"},
        {EDIT("/\\.reference/d"), ".reference is missing"},
        {EDIT("/\\.sums/d"), "nothing could be verified"},
        {EDIT("/\\.region/d"), "needs a .region"},
        {EDIT("/\\.fields/d"), ".fields is empty"},
        {EDIT("s/GROUP, 4/GROUP, -4/"), ".fields[0]: per_site is -4"},
        {EDIT("s/sums = 1/sums = 100/"), ".sums is 100"},
        {EDIT("s/\\.sums = 1/.sums = 1, .distributed = true/"), "for built-in kernels"},
        {EDIT("s/per_site = 4/per_site = 3/"), "1, 4 or 8"},
        {EDIT("s/\\.sums = 1/.sums = 1, .roundings = 1e9/"), ".roundings is 1e+09"},
    };
    for (int i = 0; i < COUNT_OF(invalid_edits); i++) {
        copy_example(invalid_edits[i][0]);
        assert_contains(expect_exit(2, VERIFY_ALLOWING_WARNINGS).err, invalid_edits[i][1]);
    }
    assert_command_rejected(2, VERIFY_ALLOWING_WARNINGS, "--kernel-dir my kernel: kernel.c");
}

TEST(test_verification_is_independent_of_sum_magnitude)
{
    static const struct {
        const char *kernel_factor, *reference_factor;
        int code;
    } cases[] = {{"1e-20", "1e-20", 0}, {"1e20", "1e20", 0}, {"0.0", "1e-6", 3}, {"1.01e-20", "1e-20", 3}};
    /* A second sum holds the scaled copy, beside the first. */
    for (int i = 0; i < COUNT_OF(cases); i++) {
        copy_example("sed -i 's/sums = 1/sums = 2/' kernel.c");
        expect_exit(0,
                    "sed -i '/reduce(/{p;s/n, 0, /n, 1, REAL(%s) * /}' my*/device.h && "
                    "sed -i '/totals.0. =/a run->totals[1] = %s * run->totals[0];' my*/kernel.c",
                    cases[i].kernel_factor, cases[i].reference_factor);
        expect_exit(cases[i].code, VERIFY "--precision double");
    }
}

TEST(test_verification_is_independent_of_field_magnitude)
{
    static const struct {
        const char *kernel_factor, *reference_factor;
        int code;
    } cases[] = {{"1e-200", "1e-200", 0}, {"1.01e200", "1e200", 3}, {"0.0", "0.0", 0}, {"1e-30", "0.0", 3}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        copy_example("rm * && cp \"$QUARKMARK_SOURCE\"/tests/own/* .");
        expect_exit(
            0,
            "sed -i 's/store_matrix(c, n, \\(.*\\));/store_matrix(c, n, add_scaled(diagonal(REAL(0)), "
            "REAL(%s), \\1));/' "
            "my*/shift.h && "
            "sed -i '/turned));/a for (int k = 0; k < 8; k++) field_at(\\&run->outputs[2], n, 0)[k] "
            "*= %s;' my*/shift.c",
            cases[i].kernel_factor, cases[i].reference_factor);
        expect_exit(cases[i].code, VERIFY "--precision double");
    }
}

TEST(test_changed_reference_invalidates_journal)
{
#define INTERRUPTED_TUNE                                                                                     \
    "quarkmark tune --exhaustive --budget 1e-3 --results journals" ON_CPU "; ls journals/journal | wc -l"
    copy_example("true");
    assert_string_equal(expect_exit(0, "{ " INTERRUPTED_TUNE "; } | tail -n 1").out, "1\n");
    assert_string_equal(expect_exit(0, "{ " INTERRUPTED_TUNE "; } | tail -n 1").out, "1\n");
    copy_example("sed -i 's/(sum /(-sum /' kernel.c");
    assert_string_equal(expect_exit(0, "{ " INTERRUPTED_TUNE "; } | tail -n 1").out, "2\n");
}

TEST(test_kernel_and_reference_faults_are_detected)
{
    static const char *const faults[][2] = {
        {"sed -i 's/links, later/links, n/' device.h", "differs from the reference"},
        {"sed -i 's/overlap(lower, upper)/overlap(lower, uper)/' device.h", "device.h:15:"},
        {"sed -i 's/site n, source links)/site n)/' device.h", "device.h:13:"},
        {EDIT("s/\\.sums = 1,//; s/QM_READ}/QM_READ}, {ELEMENT_MATRIX, 1, QM_WRITE}/"), "reduce_needs_sums"},
        {EDIT("/\\.sums/d; /\\.region/d; s/QM_READ/QM_UPDATE/"), "neighbours_need_a_region"},
        {EDIT("s/long double sum = 0/long double sum = (__builtin_abort(), 0)/"), "Aborted"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        copy_example(faults[i][0]);
        assert_contains(expect_exit(3, VERIFY_ALLOWING_WARNINGS).err, faults[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_example_variants_pass_on_cpu_and_offload),
        cmocka_unit_test(test_example_variants_pass_on_opencl),
        cmocka_unit_test(test_example_compiles_for_cuda),
        cmocka_unit_test(test_best_record_is_valid_until_source_changes),
        cmocka_unit_test(test_installed_program_needs_only_kernel_directory),
        cmocka_unit_test(test_editor_formatting_does_not_change_kernel),
        cmocka_unit_test(test_directory_may_contain_several_kernels_with_shared_headers),
        cmocka_unit_test(test_kernel_output_field_may_be_host_resident),
        cmocka_unit_test(test_description_errors_are_reported),
        cmocka_unit_test(test_verification_is_independent_of_sum_magnitude),
        cmocka_unit_test(test_verification_is_independent_of_field_magnitude),
        cmocka_unit_test(test_changed_reference_invalidates_journal),
        cmocka_unit_test(test_kernel_and_reference_faults_are_detected),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
