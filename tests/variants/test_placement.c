/* Assignment of a node's processors and GPUs to ranks, on synthetic hwloc topologies. */
#include "tests/support/support.h"

#include "variants/machine/placement.h"

#include <stdio.h>

enum { MAX_RANKS = 16 };

/* Package 0 has processors 0-7 and package 1 has 8-15, two to a core. */
static hwloc_topology_t machine;

static int make_machine(void **state)
{
    (void)state;
    return hwloc_topology_init(&machine) || hwloc_topology_set_synthetic(machine, "pack:2 core:4 pu:2") ||
           hwloc_topology_load(machine);
}

static int free_machine(void **state)
{
    (void)state;
    hwloc_topology_destroy(machine);
    return 0;
}

/* Lists of processors, with spaces between. */
static int parse_sets(const char *text, hwloc_cpuset_t sets[MAX_RANKS])
{
    int count = 0;
    char list[32];
    for (int used = 0; sscanf(text, "%31s%n", list, &used) == 1; text += used, count++) {
        sets[count] = hwloc_bitmap_alloc();
        assert_int_equal(hwloc_bitmap_list_sscanf(sets[count], list), 0);
    }
    return count;
}

static void free_sets(hwloc_cpuset_t *sets, int count)
{
    for (int i = 0; i < count; i++)
        hwloc_bitmap_free(sets[i]);
}

static void assert_processor_sets(const char *given, const char *expected)
{
    hwloc_cpuset_t sets[MAX_RANKS];
    hwloc_cpuset_t processor_sets[MAX_RANKS];
    const int ranks = parse_sets(given, sets);
    const int count = parse_sets(expected, processor_sets);
    assert_int_equal(ranks, count);
    for (int rank = 0; rank < count; rank++) {
        hwloc_cpuset_t rank_processors = share_processors(machine, ranks, sets, rank);
        if (!hwloc_bitmap_isequal(rank_processors, processor_sets[rank]))
            fail_msg("rank %d of %s does not have its share of %s", rank, given, expected);
        hwloc_bitmap_free(rank_processors);
    }
    free_sets(sets, ranks);
    free_sets(processor_sets, count);
}

TEST(test_unbound_ranks_divide_node_by_packages_and_cores)
{
    assert_processor_sets("0-15 0-15", "0-7 8-15");
    assert_processor_sets("0-15 0-15 0-15 0-15", "0-3 4-7 8-11 12-15");
    assert_processor_sets("4-11 4-11", "4-7 8-11");
}

TEST(test_launcher_binding_is_preserved)
{
    assert_processor_sets("2-3 0 9,14", "2-3 0 9,14");
    assert_processor_sets("0-7 8-15 0-7 8-15", "0-3 8-11 4-7 12-15");
}

TEST(test_oversubscribed_ranks_are_distributed_evenly)
{
    assert_processor_sets("0,8 0,8 0,8 0,8", "0 0 8 8");
}

static void assert_gpus(const char *processors, const char *gpus_near, const char *expected)
{
    hwloc_cpuset_t sets[MAX_RANKS];
    hwloc_cpuset_t near[MAX_RANKS];
    const int ranks = parse_sets(processors, sets);
    const int gpus = parse_sets(gpus_near, near);
    char assigned_gpus[MAX_RANKS + 1] = "";
    for (int rank = 0; rank < ranks; rank++)
        assigned_gpus[rank] = (char)('0' + share_gpus(ranks, sets, gpus, near, rank));
    assert_string_equal(assigned_gpus, expected);
    free_sets(sets, ranks);
    free_sets(near, gpus);
}

TEST(test_each_rank_gets_distinct_gpu_and_prefers_local_one)
{
    assert_gpus("0-3 4-7 8-11 12-15", "8-15 8-15 0-7 0-7", "2301");
    assert_gpus("0-3 8-11 4-7 12-15", "0-7 0-7 8-15 8-15", "0213");
    assert_gpus("0-7 8-15", "0-7 0-7 8-15 8-15", "02");
    assert_gpus("8-11 0-3", "0-7 0-7", "10");
}

TEST(test_excess_ranks_share_gpus_evenly)
{
    assert_gpus("0-3 4-7 8-11 12-15", "8-15 0-7", "1100");
    assert_gpus("0 1 2 3", "0-7 8-15", "0101");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_unbound_ranks_divide_node_by_packages_and_cores),
        cmocka_unit_test(test_launcher_binding_is_preserved),
        cmocka_unit_test(test_oversubscribed_ranks_are_distributed_evenly),
        cmocka_unit_test(test_each_rank_gets_distinct_gpu_and_prefers_local_one),
        cmocka_unit_test(test_excess_ranks_share_gpus_evenly),
    };
    return cmocka_run_group_tests(tests, make_machine, free_machine);
}
