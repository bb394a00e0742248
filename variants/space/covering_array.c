#include "variants/space/covering_array.h"

enum {
    SETTINGS = AXES * MAX_AXIS_VALUES,
    PRIMARY_COMBINATIONS = MAX_AXIS_VALUES * MAX_AXIS_VALUES * MAX_AXIS_VALUES * MAX_AXIS_VALUES,
};

struct covered {
    bool pair[SETTINGS][SETTINGS];
    bool primary[PRIMARY_COMBINATIONS];
};

static int find_value_index(const struct axis_values *values, int value)
{
    for (int i = 1; i < values->count; i++)
        if (values->value[i] == value)
            return i;
    return 0;
}

static int mark_covered(bool *covered, bool mark)
{
    const int new_count = !*covered;
    *covered |= mark;
    return new_count;
}

/* The number of combinations that the variant would add to `covered`. */
static int count_new_coverage(const struct space *space, int index, enum coverage coverage,
                              struct covered *covered, bool mark)
{
    int setting[AXES];
    int primary = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const int value_index = find_value_index(&space->offered[axis], space->variants[index].value[axis]);
        setting[axis] = axis * MAX_AXIS_VALUES + value_index;
        if (axis < PRIMARY_AXES)
            primary = primary * MAX_AXIS_VALUES + value_index;
    }
    int new_count =
        coverage == COVER_PRIMARY ? SETTINGS * SETTINGS * mark_covered(&covered->primary[primary], mark) : 0;
    for (int a = 0; a < AXES; a++)
        for (int b = coverage == COVER_VALUES ? a : 0; b <= a; b++)
            if (space->offered[a].count && space->offered[b].count)
                new_count += mark_covered(&covered->pair[setting[a]][setting[b]], mark);
    return new_count;
}

int space_cover(const struct space *space, enum coverage coverage, int *chosen)
{
    int count = 0;
    int next = space_find_default(space);
    if (coverage == COVER_ALL) {
        chosen[count++] = next;
        for (int i = 0; i < space->count; i++)
            if (i != next)
                chosen[count++] = i;
        return count;
    }
    struct covered covered = {};
    for (int max_new_count = 1; max_new_count > 0;) {
        chosen[count++] = next;
        count_new_coverage(space, next, coverage, &covered, true);
        max_new_count = 0;
        for (int i = 0; coverage != COVER_DEFAULT && i < space->count; i++) {
            const int new_count = count_new_coverage(space, i, coverage, &covered, false);
            if (new_count > max_new_count)
                max_new_count = new_count, next = i;
        }
    }
    return count;
}
