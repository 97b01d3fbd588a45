#include "diag/stuck/report.h"

#include "base/clock.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_GROUPS = 12, MOST_RANGES = 6, MOST_HINTS = 4, LONGEST_CYCLE = 8 };

/* How alike the ranks of a group are. */
enum likeness { SAME_PEERS, SAME_DISTANCES, SAME_CALL };

struct picture {
    FILE *out;
    const struct rank_state *states;
    int size;
    int *group_of; /* the lowest rank of each rank's group, or -1 */
    const char *absence;
    int hints;
};

static int shown(int count, int most)
{
    return (int)clamp64(count, 0, most);
}

static int distance(const struct picture *picture, int from, int to)
{
    int forward = (to - from + picture->size) % picture->size;
    return forward > picture->size / 2 ? forward - picture->size : forward;
}

static bool are_alike(const struct picture *picture, int first, int second, enum likeness likeness)
{
    const struct rank_state *a = &picture->states[first], *b = &picture->states[second];
    if (!a->written_at || !b->written_at)
        return !a->written_at && !b->written_at;
    if (strcmp(a->call, b->call) != 0 || a->address != b->address || strcmp(a->module, b->module) != 0)
        return false;
    if (likeness != SAME_CALL && a->need_count <= 0)
        return b->need_count <= 0 && strcmp(a->purpose, b->purpose) == 0;
    for (int i = 0; likeness != SAME_CALL && i < shown(a->need_count, MOST_NEEDS); i++) {
        const struct need *x = &a->needs[i], *y = &b->needs[i];
        if (x->kind == NEEDS_COLLECTIVE && y->kind == NEEDS_COLLECTIVE && b->need_count > 0)
            return x->context == y->context;
        bool is_same_peer = likeness == SAME_PEERS || x->rank < 0 || y->rank < 0
                                ? x->rank == y->rank
                                : distance(picture, first, x->rank) == distance(picture, second, y->rank);
        if (a->need_count != b->need_count || x->kind != y->kind || x->tag != y->tag || x->context != y->context ||
            !is_same_peer)
            return false;
    }
    return true;
}

/* Returns how many ranks without a group are like `first`, and with `joins` makes them its group. */
static int gather(struct picture *picture, int first, enum likeness likeness, bool joins)
{
    int count = 0;
    for (int rank = first; rank < picture->size; rank++) {
        if (picture->group_of[rank] < 0 && are_alike(picture, first, rank, likeness)) {
            count++;
            picture->group_of[rank] = joins ? first : -1;
        }
    }
    return count;
}

static void print_members(const struct picture *picture, int first, int count)
{
    int ranges = 0;
    fprintf(picture->out, "  rank%s", count > 1 ? "s" : "");
    for (int rank = first; rank < picture->size && ranges <= MOST_RANGES; rank++) {
        int start = rank;
        if (picture->group_of[rank] != first)
            continue;
        while (rank + 1 < picture->size && picture->group_of[rank + 1] == first)
            rank++;
        if (ranges++ == MOST_RANGES)
            fprintf(picture->out, ", ... (%d in all)", count);
        else
            fprintf(picture->out, rank > start ? "%s %d-%d" : "%s %d", ranges > 1 ? "," : "", start, rank);
    }
}

static void print_peer(const struct picture *picture, int rank, int peer, bool is_relative)
{
    if (peer < 0)
        fputs(peer == ANYONE ? "any rank" : "another job", picture->out);
    else if (is_relative)
        fprintf(picture->out, "own rank %+d", distance(picture, rank, peer));
    else
        fprintf(picture->out, "rank %d", peer);
}

static void print_needs(const struct picture *picture, int rank, bool is_relative, bool is_alone)
{
    const struct rank_state *state = &picture->states[rank];
    for (int i = 0; i < shown(state->need_count, MOST_NEEDS); i++) {
        const struct need *need = &state->needs[i];
        if (need->kind == NEEDS_COLLECTIVE) {
            fputs("      waiting for ", picture->out);
            if (is_alone && need->rank >= 0)
                fprintf(picture->out, "rank %d in ", need->rank);
            fprintf(picture->out, "a collective on %s\n", need->comm);
            return;
        }
        fprintf(picture->out, "      waiting to %s ", need->kind == NEEDS_MESSAGE ? "receive from" : "send to");
        print_peer(picture, rank, need->rank, is_relative);
        fprintf(picture->out, need->tag == ANY_TAG ? " with any tag" : " with tag %d", need->tag);
        fprintf(picture->out, " on %s\n", need->comm);
    }
    if (state->need_count > MOST_NEEDS)
        fprintf(picture->out, "      and for %d more\n", state->need_count - MOST_NEEDS);
    if (state->need_count <= 0 && *state->purpose)
        fprintf(picture->out, "      waiting for %s\n", state->purpose);
}

static void print_group(struct picture *picture, int first, enum likeness likeness)
{
    const struct rank_state *state = &picture->states[first];
    int count = gather(picture, first, likeness, true);
    print_members(picture, first, count);
    if (!state->written_at) {
        fprintf(picture->out, ": %s\n", picture->absence);
        return;
    }
    char place[320] = "an unknown place";
    if (*state->module)
        locate_source(state->module, state->address, place, sizeof place);
    fprintf(picture->out, ": %s %s at %s, for %.0f s", state->is_polling ? "polling with" : "in", state->call, place,
            (double)state->idle_time / SECOND);
    fprintf(picture->out, state->thread_count > 1 ? ", with %d threads waiting\n" : "\n", state->thread_count);
    if (likeness == SAME_CALL && count > 1)
        fprintf(picture->out, "    for example, rank %d is\n", first);
    print_needs(picture, first, likeness == SAME_DISTANCES, count == 1);
}

/* Ranks that each wait for something different are grouped by their call alone, once the screen is half full. */
static void print_groups(struct picture *picture)
{
    for (int rank = 0, groups = 0; rank < picture->size; rank++) {
        if (picture->group_of[rank] >= 0)
            continue;
        if (groups++ == MOST_GROUPS) {
            fputs("  and more ranks, in other calls\n", picture->out);
            return;
        }
        int by_peers = gather(picture, rank, SAME_PEERS, false),
            by_distances = gather(picture, rank, SAME_DISTANCES, false);
        bool is_relative = by_distances > by_peers && by_distances > 2;
        print_group(picture, rank, groups > MOST_GROUPS / 2 ? SAME_CALL : is_relative ? SAME_DISTANCES : SAME_PEERS);
    }
}

static bool is_waiting(const struct picture *picture, int rank)
{
    return rank >= 0 && rank < picture->size && picture->states[rank].written_at;
}

static bool is_finalizing(const struct picture *picture, int rank)
{
    return is_waiting(picture, rank) && strcmp(picture->states[rank].call, "MPI_Finalize") == 0;
}

/* Returns the first waiting rank that this one needs, or -1. */
static int awaited_by(const struct picture *picture, int rank)
{
    const struct rank_state *state = &picture->states[rank];
    for (int i = 0; is_waiting(picture, rank) && i < shown(state->need_count, MOST_NEEDS); i++)
        if (is_waiting(picture, state->needs[i].rank))
            return state->needs[i].rank;
    return is_waiting(picture, rank) && is_waiting(picture, state->blocker) ? state->blocker : -1;
}

static void print_cycle(const struct picture *picture)
{
    int *visitor = must_allocate(picture->size * sizeof(int)), member = -1;
    for (int start = 0; member < 0 && start < picture->size; start++) {
        int rank = start;
        for (; rank >= 0 && !visitor[rank]; rank = awaited_by(picture, rank))
            visitor[rank] = start + 1;
        member = rank >= 0 && visitor[rank] == start + 1 ? rank : -1;
    }
    free(visitor);
    if (member < 0)
        return;
    fprintf(picture->out, "The cycle: rank %d", member);
    int length = 1;
    for (int rank = awaited_by(picture, member); rank != member; rank = awaited_by(picture, rank))
        if (length++ < LONGEST_CYCLE)
            fprintf(picture->out, " -> %d", rank);
    fprintf(picture->out, length > LONGEST_CYCLE ? " -> ... -> %d (%d ranks)\n" : " -> %d\n", member, length);
}

static bool print_near_miss(const struct picture *picture, int rank, const struct need *need, const struct stray *stray)
{
    bool is_peer = need->rank == stray->rank || need->rank == ANYONE, is_comm = need->context == stray->context;
    bool is_tag = need->tag == stray->tag || need->tag == ANY_TAG;
    if (need->kind != NEEDS_MESSAGE || is_peer + is_comm + is_tag != 2)
        return false;
    fprintf(picture->out, "Near miss: rank %d sent tag %d", stray->rank, stray->tag);
    if (!is_tag)
        fprintf(picture->out, ", and rank %d waits for tag %d.\n", rank, need->tag);
    else if (!is_peer)
        fprintf(picture->out, ", and rank %d waits for it from rank %d.\n", rank, need->rank);
    else
        fprintf(picture->out, " on another communicator, and rank %d waits for it on %s.\n", rank, need->comm);
    return true;
}

static void print_strays(struct picture *picture, bool only_near_misses)
{
    for (int rank = 0; rank < picture->size && picture->hints < MOST_HINTS; rank++) {
        const struct rank_state *state = &picture->states[rank];
        bool is_explained = !is_waiting(picture, rank) || state->stray_count <= 0;
        for (int i = 0; only_near_misses && !is_explained && i < shown(state->need_count, MOST_NEEDS); i++)
            picture->hints += is_explained = print_near_miss(picture, rank, &state->needs[i], &state->strays[0]);
        if (!only_near_misses && !is_explained) {
            fprintf(picture->out, "Rank %d sent tag %d to rank %d, which has not received it.\n", state->strays[0].rank,
                    state->strays[0].tag, rank);
            picture->hints++;
        }
    }
}

static bool is_in_collective(const struct picture *picture, int rank)
{
    const struct rank_state *state = &picture->states[rank];
    return is_waiting(picture, rank) && state->need_count > 0 && state->needs[0].kind == NEEDS_COLLECTIVE;
}

static void print_mismatches(const struct picture *picture)
{
    int finalizing = -1, other = -1, collective = -1;
    bool has_different_collectives = false;
    for (int rank = 0; rank < picture->size; rank++) {
        const struct rank_state *state = &picture->states[rank];
        int *first = is_finalizing(picture, rank) ? &finalizing : &other;
        *first = *first < 0 && is_waiting(picture, rank) ? rank : *first;
        /* Another of its threads may be in the collective that the others are in. */
        if (!is_in_collective(picture, rank) || is_finalizing(picture, rank) || state->thread_count > 1 ||
            has_different_collectives)
            continue;
        collective = collective < 0 ? rank : collective;
        const struct rank_state *model = &picture->states[collective];
        has_different_collectives =
            strcmp(model->call, state->call) != 0 || model->needs[0].context != state->needs[0].context;
        if (has_different_collectives)
            fprintf(picture->out, "Ranks are in different collectives: rank %d in %s on %s, and rank %d in %s on %s.\n",
                    collective, model->call, model->needs[0].comm, rank, state->call, state->needs[0].comm);
    }
    if (finalizing >= 0 && other >= 0)
        fprintf(picture->out, "Rank %d went on to MPI_Finalize, while rank %d is still in %s.\n", finalizing, other,
                picture->states[other].call);
}

/* The text comes from other processes and from users' names, and goes to a terminal. */
static void make_printable(char *text, size_t size)
{
    text[size - 1] = '\0';
    for (; *text; text++)
        *text = iscntrl((unsigned char)*text) ? '?' : *text;
}

char *draw_job(struct rank_state *states, int size, const char *absence)
{
    char *text = NULL;
    size_t length;
    struct picture picture = {open_memstream(&text, &length), states, size, must_allocate(size * sizeof(int)), absence};
    for (int rank = 0; rank < size; rank++) {
        picture.group_of[rank] = -1;
        make_printable(states[rank].call, sizeof states->call);
        make_printable(states[rank].purpose, sizeof states->purpose);
        make_printable(states[rank].module, sizeof states->module);
        for (int i = 0; i < MOST_NEEDS; i++)
            make_printable(states[rank].needs[i].comm, sizeof states->needs->comm);
    }
    if (picture.out) {
        print_groups(&picture);
        print_cycle(&picture);
        print_strays(&picture, true);
        if (picture.hints == 0)
            print_strays(&picture, false);
        print_mismatches(&picture);
        fclose(picture.out);
    }
    free(picture.group_of);
    return text ? text : must_duplicate("");
}
