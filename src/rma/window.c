/* What windows tell about themselves. */
#include "rma/window.h"

#include "base/memory.h"
#include "generated/rma.h"
#include "rma/hints.h"

#include <stdio.h>

const char *window_label(const struct win *win)
{
    static char label[MPI_MAX_OBJECT_NAME + 16];
    if (win->scope.name && *win->scope.name)
        snprintf(label, sizeof label, "window \"%s\"", win->scope.name);
    else
        snprintf(label, sizeof label, "window %#x", win->scope.object.handle);
    return label;
}

int bad_target_rank(const struct win *win, int rank)
{
    return fail(MPI_ERR_RANK, "the rank is %d, but %s has ranks 0 to %d", rank, window_label(win), win->size - 1);
}

int bad_epoch(const struct win *win, const char *problem)
{
    return fail(MPI_ERR_RMA_SYNC, "%s %s", window_label(win), problem);
}

int check_assertions(int assertions, int allowed)
{
    if (assertions & ~allowed)
        return fail(MPI_ERR_ASSERT, "assert is %#x, of which %#x means nothing here", assertions,
                    assertions & ~allowed);
    return MPI_SUCCESS;
}

int check_epoch_is_over(const struct win *win, enum epoch allowed)
{
    static const char *const problems[] = {
        [EPOCH_STARTED] = "is still in an epoch of MPI_Win_start: call MPI_Win_complete first",
        [EPOCH_LOCKS] = "is still locked: call MPI_Win_unlock first",
        [EPOCH_LOCK_ALL] = "is still locked: call MPI_Win_unlock_all first",
        [EPOCH_FENCE] = "was accessed since the last fence: call MPI_Win_fence first",
    };
    /* Only an access shows that a fence has begun an epoch. */
    if (win->epoch == EPOCH_NONE || win->epoch == allowed || (win->epoch == EPOCH_FENCE && !win->was_accessed))
        return MPI_SUCCESS;
    return bad_epoch(win, problems[win->epoch]);
}

void window_keep_error(struct win *win, int error)
{
    if (win->error)
        return;
    win->error = error;
    win->error_text = must_duplicate(explanation());
}

int window_take_error(struct win *win)
{
    if (likely(!win->error))
        return MPI_SUCCESS;
    /* The text starts with the name of the call in which the failure came to light. */
    const char *call_end = strstr(win->error_text, ": ");
    int error = fail(win->error, "%s", call_end ? call_end + 2 : win->error_text);
    free(win->error_text);
    win->error_text = NULL;
    win->error = MPI_SUCCESS;
    return error;
}

int ferry_win_get_group(struct win *win, struct group **group)
{
    *group = object_retain(win->comm->local);
    return MPI_SUCCESS;
}

int ferry_win_get_info(struct win *win, struct info **info_used)
{
    *info_used = info_copy(win->hints);
    return MPI_SUCCESS;
}

int ferry_win_set_info(struct win *win, struct info *info)
{
    hints_update(win->hints, info);
    return MPI_SUCCESS;
}

static int first_with_memory(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (win->targets[rank].size > 0)
            return rank;
    return 0;
}

int ferry_win_shared_query(struct win *win, int rank, int64_t *size, int64_t *disp_unit, void **baseptr)
{
    if (window_is_dynamic(win))
        return fail(MPI_ERR_RMA_FLAVOR, "%s is dynamic, and so has no memory to query", window_label(win));
    if (rank != MPI_PROC_NULL && !window_has_rank(win, rank))
        return bad_target_rank(win, rank);
    const struct target *target = &win->targets[rank == MPI_PROC_NULL ? first_with_memory(win) : rank];
    *size = target->mapped ? target->size : 0;
    *disp_unit = target->disp_unit;
    *baseptr = target->mapped;
    return MPI_SUCCESS;
}
