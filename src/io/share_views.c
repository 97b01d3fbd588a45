/* Gives the aggregators a copy of every rank's view. */
#include "io/batch.h"
#include "io/team.h"
#include "io/two_phase.h"
#include "object/error.h"
#include "type/serialize.h"

struct header {
    int64_t displacement, length, is_ordered;
};

void two_phase_forget_views(struct file *file)
{
    for (int rank = 0; file->views && rank < file->comm->local->size; rank++)
        object_release(file->views[rank].layout);
    free(file->views);
    file->views = NULL;
    file->has_shared_views = false;
}

/* Descriptions come one at a time, into room for the longest. */
static int receive_views(struct file *file, const struct header *headers, char *description)
{
    struct batch batch;
    batch_init(&batch, file);
    file->views = must_allocate(file->comm->local->size * sizeof *file->views);
    int error = MPI_SUCCESS;
    for (int rank = 0; rank < file->comm->local->size; rank++) {
        struct view *view = &file->views[rank];
        *view = (struct view){.displacement = headers[rank].displacement, .is_ordered = headers[rank].is_ordered};
        if (rank == file->comm->rank) {
            view->layout = object_retain(file->view.layout);
            continue;
        }
        batch_receive(&batch, file, description, headers[rank].length, rank);
        if (!batch_wait(&batch) && !error)
            error = type_deserialize(description, headers[rank].length, &view->layout);
    }
    batch_clear(&batch);
    return batch.error ? batch.error : error;
}

static int trade_views(struct file *file, const struct header *headers, const void *own, char *room)
{
    struct batch sends;
    batch_init(&sends, file);
    for (int index = 0; index < file->hints.aggregators; index++)
        if (aggregator_rank(file, index) != file->comm->rank)
            batch_send(&sends, file, own, headers[file->comm->rank].length, aggregator_rank(file, index));
    int error = room ? receive_views(file, headers, room) : MPI_SUCCESS, trouble = batch_wait(&sends);
    batch_clear(&sends);
    return trouble ? trouble : error;
}

int two_phase_share_views(struct file *file, bool is_nonblocking)
{
    if (file->has_shared_views)
        return MPI_SUCCESS;
    const void *description = NULL;
    struct header own = {.displacement = file->view.displacement, .is_ordered = file->view.is_ordered};
    struct header *headers = must_allocate(file->comm->local->size * sizeof own);
    int error = type_serialize(file->view.layout, &description, &own.length);
    int trouble = team_gather(file, is_nonblocking, &own, headers, sizeof own);
    error = trouble ? trouble : error;

    int64_t longest = 1;
    for (int rank = 0; rank < file->comm->local->size; rank++)
        longest = max64(longest, headers[rank].length);
    char *room = NULL;
    if (!error && own_aggregator_index(file) >= 0 && !(room = malloc(longest)))
        error = fail_for_memory("the other ranks' views");
    if (!(error = team_agree(file, is_nonblocking, error)))
        error = team_agree(file, is_nonblocking, trade_views(file, headers, description, room));
    free(room);
    free(headers);
    file->has_shared_views = true;
    if (error)
        two_phase_forget_views(file);
    return error;
}
