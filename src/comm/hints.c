#include "comm/hints.h"

#include "generated/comm.h"
#include "object/session.h"

#include <stdio.h>

#define KINDS_KEY "mpi_memory_alloc_kinds"
#define ASSERTED_KINDS_KEY "mpi_assert_memory_alloc_kinds"
#define USUAL_KINDS "mpi,system"

/* Matching is as fast without these promises, so they are only remembered. */
static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

/* A kind is a name and its restrictors, as in "mpi:alloc_mem". */
static bool is_supported(const char *kind, size_t length)
{
    size_t part = strcspn(kind, ":,");
    if (!is_word(kind, part, "mpi"))
        return is_word(kind, length, "system");
    for (size_t at = part + 1; at <= length; at += part + 1) {
        part = strcspn(kind + at, ":,");
        if (!is_word(kind + at, part, "alloc_mem") && !is_word(kind + at, part, "win_allocate") &&
            !is_word(kind + at, part, "win_allocate_shared"))
            return false;
    }
    return true;
}

static const char *next_kind(const char *kinds)
{
    const char *comma = strchr(kinds, ',');
    return comma ? comma + 1 : NULL;
}

static bool are_all_supported(const char *kinds)
{
    while (kinds && is_supported(kinds, strcspn(kinds, ",")))
        kinds = next_kind(kinds);
    return !kinds;
}

void memory_kinds_grant(struct info *result, const char *requested)
{
    char granted[MPI_MAX_INFO_VAL] = USUAL_KINDS;
    for (const char *kind = requested; kind; kind = next_kind(kind)) {
        size_t length = strcspn(kind, ","), used = strlen(granted);
        if (memchr(kind, ':', length) && is_supported(kind, length) && used + 1 + length < sizeof granted)
            snprintf(granted + used, sizeof granted - used, ",%.*s", (int)length, kind);
    }
    info_set(result, KINDS_KEY, granted);
}

static void take_asserted_kinds(struct info *to, const struct info *from)
{
    const char *kinds = info_get(from, ASSERTED_KINDS_KEY);
    if (kinds && are_all_supported(kinds))
        info_set(to, ASSERTED_KINDS_KEY, kinds);
}

void memory_kinds_report(struct info *result, const struct comm *comm, const struct info *hints)
{
    memory_kinds_grant(result, info_get(comm->session ? comm->session->info : &info_env, KINDS_KEY));
    take_asserted_kinds(result, hints);
}

void comm_take_hints(struct comm *comm, const struct info *info)
{
    if (!comm || !info)
        return;
    if (!comm->hints)
        comm->hints = info_create();
    for (size_t i = 0; i < ARRAY_LENGTH(assertions); i++) {
        const char *value = info_get(info, assertions[i]);
        if (value && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0))
            info_set(comm->hints, assertions[i], value);
    }
    take_asserted_kinds(comm->hints, info);
}

int ferry_comm_set_info(struct comm *comm, struct info *info)
{
    comm_take_hints(comm, info);
    return MPI_SUCCESS;
}

int ferry_comm_get_info(struct comm *comm, struct info **info_used)
{
    *info_used = info_copy(comm->hints);
    for (size_t i = 0; i < ARRAY_LENGTH(assertions); i++)
        if (!info_get(comm->hints, assertions[i]))
            info_set(*info_used, assertions[i], "false");
    memory_kinds_report(*info_used, comm, comm->hints);
    return MPI_SUCCESS;
}
