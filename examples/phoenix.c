/* mpiexec --survive -n RANKS phoenix [VICTIM STEP]...
 *
 * Heat flows along a rod, of which each rank owns a stretch. Rank VICTIM is killed at STEP. The survivors spawn its
 * replacement, go back to their last checkpoint, and reach the same answer as a run in which no one dies. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1000, STEPS = 2000, STEPS_PER_CHECKPOINT = 100, MOST_RANKS = 64 };

/* Every rank keeps all of it, so any survivor can restore the others. */
static struct checkpoint {
    int step, ranks;
    int furthest_step; /* that anyone has reached; no one is killed twice */
    double rod[CELLS];
} saved;

static char **arguments;
static MPI_Comm team;

static int first_cell(int rank)
{
    return CELLS * rank / saved.ranks;
}

static void die_if_fated(int rank, int step)
{
    for (char **fate = arguments + 1; fate[0] && fate[1]; fate += 2)
        if (strtol(fate[0], NULL, 10) == rank && strtol(fate[1], NULL, 10) == step && step > saved.furthest_step)
            raise(SIGKILL);
}

/* Computes the rod of the next checkpoint. Returns an MPI error code. */
static int advance(double *result)
{
    static double now[CELLS + 2], next[CELLS + 2];
    int rank, error = MPI_SUCCESS, counts[MOST_RANKS], starts[MOST_RANKS];
    MPI_Comm_rank(team, &rank);
    int first = 1 + first_cell(rank), end = 1 + first_cell(rank + 1);
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < saved.ranks ? rank + 1 : MPI_PROC_NULL;
    now[0] = 100;
    memcpy(now + 1, saved.rod, sizeof saved.rod);
    for (int step = saved.step + 1; step <= saved.step + STEPS_PER_CHECKPOINT && !error; step++) {
        die_if_fated(rank, step);
        for (int i = first; i < end; i++)
            next[i] = now[i] + (now[i - 1] - 2 * now[i] + now[i + 1]) / 4;
        memcpy(now + first, next + first, (end - first) * sizeof *now);
        error = MPI_Sendrecv(&now[first], 1, MPI_DOUBLE, left, 0, &now[end], 1, MPI_DOUBLE, right, 0, team,
                             MPI_STATUS_IGNORE);
        if (!error)
            error = MPI_Sendrecv(&now[end - 1], 1, MPI_DOUBLE, right, 0, &now[first - 1], 1, MPI_DOUBLE, left, 0, team,
                                 MPI_STATUS_IGNORE);
    }
    for (int other = 0; other < saved.ranks; other++) {
        starts[other] = first_cell(other);
        counts[other] = first_cell(other + 1) - starts[other];
    }
    return error ? error
                 : MPI_Allgatherv(&now[first], end - first, MPI_DOUBLE, result, counts, starts, MPI_DOUBLE, team);
}

/* Survivors and newcomers make one team, and share the checkpoint. Ranks may change, since it holds the whole rod.
 * A death during a repair ends the job, because errors are fatal on the new communicators until it is done. */
static void unite(MPI_Comm both, bool is_newcomer)
{
    MPI_Intercomm_merge(both, is_newcomer, &team);
    MPI_Comm_free(&both);
    MPI_Bcast(&saved, sizeof saved, MPI_BYTE, 0, team);
    MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
}

static void repair(void)
{
    MPI_Comm survivors, both;
    int rank, size;
    MPIX_Comm_shrink(team, &survivors);
    MPI_Comm_free(&team);
    MPI_Comm_set_errhandler(survivors, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(survivors, &rank);
    MPI_Comm_size(survivors, &size);
    if (rank == 0)
        printf("replacing %d of %d ranks, and going back to step %d\n", saved.ranks - size, saved.ranks, saved.step);
    MPI_Comm_spawn(arguments[0], arguments + 1, saved.ranks - size, MPI_INFO_NULL, 0, survivors, &both,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_free(&survivors);
    saved.furthest_step = saved.step + STEPS_PER_CHECKPOINT;
    unite(both, false);
}

static void solve(void)
{
    while (saved.step < STEPS) {
        double rod[CELLS];
        int has_held = advance(rod) == MPI_SUCCESS;
        /* Others may be waiting for this rank, which will send no more. */
        if (!has_held)
            MPIX_Comm_revoke(team);
        if (MPIX_Comm_agree(team, &has_held) == MPI_SUCCESS && has_held) {
            memcpy(saved.rod, rod, sizeof rod);
            saved.step += STEPS_PER_CHECKPOINT;
        } else {
            repair();
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int rank;
    MPI_Init(&argc, &argv);
    arguments = argv;
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        MPI_Comm_dup(MPI_COMM_WORLD, &team);
        MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
        MPI_Comm_size(team, &saved.ranks);
    } else {
        unite(parent, true);
    }
    if (saved.ranks > MOST_RANKS) {
        fprintf(stderr, "phoenix runs on at most %d ranks\n", MOST_RANKS);
        MPI_Abort(team, EXIT_FAILURE);
    }
    solve();

    double heat = 0;
    for (int i = 0; i < CELLS; i++)
        heat += saved.rod[i];
    MPI_Comm_rank(team, &rank);
    if (rank == 0)
        printf("heat after %d steps: %.17g\n", STEPS, heat);
    MPI_Comm_free(&team);
    return MPI_Finalize();
}
