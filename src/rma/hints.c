#include "rma/hints.h"

#include <string.h>

#define DIGITS "0123456789"

static bool is_boolean(const char *value)
{
    return strcmp(value, "true") == 0 || strcmp(value, "false") == 0;
}

static bool is_number(const char *value)
{
    return *value && value[strspn(value, DIGITS)] == '\0';
}

static bool is_ops(const char *value)
{
    return strcmp(value, "same_op") == 0 || strcmp(value, "same_op_no_op") == 0;
}

static bool is_ordering(const char *value)
{
    for (const char *word = value; strlen(word) >= 3 && strspn(word, "rw") == 1 && word[1] == 'a'; word += 4) {
        if (!strchr("rw", word[2]) || word[3] != ',')
            return strchr("rw", word[2]) && word[3] == '\0';
    }
    return strcmp(value, "none") == 0;
}

static const struct hint {
    const char *key, *initial;
    bool (*is_valid)(const char *value);
} changeable[] = {
    {"no_locks", "false", is_boolean},           {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    {"accumulate_ops", "same_op_no_op", is_ops}, {"mpi_accumulate_granularity", "0", is_number},
    {"same_size", "false", is_boolean},          {"same_disp_unit", "false", is_boolean},
};

static const struct hint gaps = {"alloc_shared_noncontig", "false", is_boolean};

static void take(struct info *hints, const struct hint *hint, const struct info *given)
{
    const char *value = info_get(given, hint->key);
    if (value && hint->is_valid(value))
        info_set(hints, hint->key, value);
    else if (!info_get(hints, hint->key))
        info_set(hints, hint->key, hint->initial);
}

void hints_update(struct info *hints, const struct info *given)
{
    for (size_t i = 0; i < ARRAY_LENGTH(changeable); i++)
        take(hints, &changeable[i], given);
}

struct info *hints_create(const struct info *given, int flavor)
{
    struct info *hints = info_create();
    hints_update(hints, given);
    if (flavor == MPI_WIN_FLAVOR_SHARED || flavor == MPI_WIN_FLAVOR_ALLOCATE)
        take(hints, &gaps, given);
    info_set(hints, "mpi_memory_alloc_kinds", "mpi,system");
    return hints;
}

bool hints_allow_gaps(const struct info *hints)
{
    return strcmp(info_get(hints, gaps.key), "true") == 0;
}
