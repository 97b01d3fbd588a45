/* FERRY_PROFILE: counts from MPI_Init to MPI_Finalize, where rank 0 gathers the figures and writes them. */
#include "base/memory.h"
#include "base/meter.h"
#include "base/settings.h"
#include "boot/job.h"
#include "coll/occasion.h"
#include "diag/counters.h"
#include "diag/profile/json.h"
#include "generated/coll.h"
#include "generated/tools.h"
#include "object/comm.h"
#include "object/error.h"
#include "p2p/lifetime.h"
#include "type/op.h"

#include <unistd.h>

enum { CALLS_IN_SUMMARY = 5 };

__asm__(".section .rodata\nprofile_page: .incbin \"" PROFILE_PAGE "\"\n.byte 0\n.previous");
INTERNAL const char profile_page[];

static const char data_mark[] = "@DATA@";
static char *page_path, *json_path;
static FILE *page, *json;
static bool is_profiling, is_counting;
static int64_t counting_time, counting_since;

static void set_counting(bool counts)
{
    if (!is_profiling || counts == is_counting)
        return;
    counting_time += counts ? 0 : clock_now() - counting_since;
    counting_since = clock_now();
    is_counting = counts;
    counters_add_user(counts ? 1 : -1);
}

/* The files are opened now, so that a long job does not run for nothing. Spawned jobs get names of their own. */
static int open_files(void)
{
    const char *given = settings.profile, *dot = strrchr(given, '.');
    int stem =
        dot && (strcmp(dot, ".html") == 0 || strcmp(dot, ".json") == 0) ? (int)(dot - given) : (int)strlen(given);
    const char *spawned = getenv("PMI_SPAWNED");
    char suffix[32] = "";
    if (spawned && strcmp(spawned, "1") == 0)
        snprintf(suffix, sizeof suffix, "-%d", getpid());
    if (asprintf(&page_path, "%.*s%s.html", stem, given, suffix) < 0 ||
        asprintf(&json_path, "%.*s%s.json", stem, given, suffix) < 0)
        return fail_for_memory("the profile");
    if (!(page = fopen(page_path, "we")) || !(json = fopen(json_path, "we")))
        return fail(MPI_ERR_OTHER, "cannot write the profile to %s: %m", page ? json_path : page_path);
    return MPI_SUCCESS;
}

static int begin(void)
{
    is_profiling = *settings.profile;
    set_counting(true);
    return is_profiling && job.rank == 0 ? open_files() : MPI_SUCCESS;
}

struct tally {
    double seconds, in_calls;
    int64_t json_bytes;
};

static void print_summary(const struct tally *tallies, double *call_seconds)
{
    double seconds = 0, in_calls = 0, most_computing = 0;
    for (int rank = 0; rank < job.size; rank++) {
        double computing = tallies[rank].seconds - tallies[rank].in_calls;
        seconds += tallies[rank].seconds;
        in_calls += tallies[rank].in_calls;
        most_computing = computing > most_computing ? computing : most_computing;
    }
    fprintf(stderr, "ferry: profile of %d rank%s over %.3f s: %.1f%% of the time in MPI", job.size,
            job.size > 1 ? "s" : "", seconds / job.size, 100 * in_calls / seconds);
    if (seconds > in_calls && job.size > 1)
        fprintf(stderr, "; the busiest rank computed %.2f times the mean",
                most_computing * job.size / (seconds - in_calls));
    fputs("\n", stderr);
    for (int shown = 0; shown < CALLS_IN_SUMMARY; shown++) {
        int worst = 0;
        for (int i = 0; i < CALL_COUNT; i++)
            worst = call_seconds[i] > call_seconds[worst] ? i : worst;
        if (call_seconds[worst] > 0)
            fprintf(stderr, "  %-24s %10.6f s a rank %5.1f%%\n", call_name(worst), call_seconds[worst] / job.size,
                    100 * call_seconds[worst] / seconds);
        call_seconds[worst] = 0;
    }
}

static bool write_file(FILE *file, const char *path, const char *template, const char *entries)
{
    const char *mark = strstr(template, data_mark);
    fwrite(template, 1, mark - template, file);
    json_write_opening(file);
    fputs(entries, file);
    json_write_closing(file);
    fputs(mark + strlen(data_mark), file);
    bool is_written = !ferror(file) & (fclose(file) == 0);
    if (!is_written)
        say("cannot write the profile to %s: %m", path);
    return is_written;
}

/* Returns all ranks' entries at rank 0, or NULL after a failure. */
static char *gather_entries(const char *own, int64_t own_bytes, const struct tally *tallies)
{
    int64_t *lengths = must_allocate(2 * job.size * sizeof *lengths), *starts = lengths + job.size, total = 0;
    for (int rank = 0; job.rank == 0 && rank < job.size; total += lengths[rank++]) {
        lengths[rank] = tallies[rank].json_bytes;
        starts[rank] = total;
    }
    char *entries = must_allocate(total + 1);
    int error = ferry_gatherv(own, own_bytes, type_byte, entries, (struct counts){lengths, true},
                              (struct counts){starts, true}, type_byte, 0, comm_world, COLL_BLOCKING, NULL);
    free(lengths);
    if (error)
        free(entries);
    return error ? NULL : entries;
}

static void gather_and_write(void)
{
    p2p_flush(); /* A link that is still connecting has no transport yet. */
    char *entry = NULL, *entries = NULL;
    size_t entry_bytes = 0;
    FILE *out = open_memstream(&entry, &entry_bytes);
    if (!out)
        die("out of memory for the profile");
    json_write_rank(out, (double)counting_time / SECOND);
    fclose(out);

    struct tally own = {(double)counting_time / SECOND, (double)counter_value(COUNTER_NANOSECONDS) / SECOND,
                        (int64_t)entry_bytes};
    struct tally *tallies = must_allocate(job.size * sizeof own);
    double own_seconds[CALL_COUNT], call_seconds[CALL_COUNT];
    for (int i = 0; i < CALL_COUNT; i++)
        own_seconds[i] = ticks_to_seconds(call_costs[i].ticks);
    bool is_gathered = !ferry_gather(&own, sizeof own, type_byte, tallies, sizeof own, type_byte, 0, comm_world,
                                     COLL_BLOCKING, NULL) &&
                       !ferry_reduce(own_seconds, call_seconds, CALL_COUNT, type_from_handle(MPI_DOUBLE),
                                     handle_find(KIND_OP, HANDLE_BITS(MPI_SUM)), 0, comm_world, COLL_BLOCKING, NULL) &&
                       (entries = gather_entries(entry, own.json_bytes, tallies));
    if (job.rank == 0 && !is_gathered)
        say("there is no profile: %s", explanation());
    if (job.rank == 0 && is_gathered) {
        print_summary(tallies, call_seconds);
        if (write_file(page, page_path, profile_page, entries) && write_file(json, json_path, data_mark, entries))
            fprintf(stderr, "ferry: wrote %s and %s\n", page_path, json_path);
    }
    free(entries);
    free(entry);
    free(tallies);
}

static int end(void)
{
    if (!is_profiling)
        return MPI_SUCCESS;
    set_counting(false);
    is_profiling = false;
    /* A rank that is still in a collective must not meet the profile's own. Other failures show again in those. */
    if (barrier_for(comm_world, OCCASION_FINALIZE) == MPI_ERR_NOT_SAME)
        return MPI_ERR_NOT_SAME;
    gather_and_write();
    return MPI_SUCCESS;
}

AT_LOAD void register_handlers(void)
{
    meter.on_init = begin;
    meter.on_finalize = end;
}

int ferry_pcontrol(int level)
{
    set_counting(level > 0);
    return MPI_SUCCESS;
}
