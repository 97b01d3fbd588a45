#include "comm/meeting.h"

#include "comm/create.h"
#include "generated/p2p.h"
#include "p2p/fast_calls.h"

struct comm meeting_of(struct group *local, struct group *remote, uint64_t hash)
{
    return (struct comm){.scope.object.references = 1,
                         .context = context_from_hash(scramble(hash)),
                         .rank = local->rank,
                         .local = local,
                         .remote = remote};
}

uint64_t hash_text(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = scramble(hash + (unsigned char)*text);
    return hash;
}

/* A binomial tree. Who hears nothing passes 0 on, so that those below are not left waiting. */
int meeting_mint_context(struct group *group, uint64_t hash, uint64_t *context)
{
    for (int rank = 0; rank < group->size; rank++)
        hash = scramble(hash ^ process_hash(group_process(group, rank)));
    struct comm meeting = meeting_of(group, group, hash);
    int rank = group->rank, error = MPI_SUCCESS;
    *context = rank == 0 ? context_mint() : 0;
    if (rank > 0)
        error = ferry_recv(context, sizeof *context, type_byte, rank & (rank - 1), 0, &meeting, MPI_STATUS_IGNORE);
    for (int step = rank ? (rank & -rank) / 2 : 1 << 30; step > 0; step /= 2)
        if (step < group->size - rank)
            ferry_send(context, sizeof *context, type_byte, rank + step, 0, &meeting);
    return error || *context ? error : fail(MPIX_ERR_PROC_FAILED, "a member of the group has failed");
}
