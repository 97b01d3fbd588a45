#include "io/team.h"

#include "coll/team.h"
#include "generated/coll.h"
#include "object/error.h"
#include "type/op.h"

static enum coll_form form_of(bool is_nonblocking)
{
    return is_nonblocking ? COLL_NONBLOCKING : COLL_BLOCKING;
}

static int finish(int error, struct request *request)
{
    return error || !request ? error : worker_await(request);
}

int team_gather(const struct file *file, bool is_nonblocking, const void *own, void *all, int64_t bytes_each)
{
    struct request *request = NULL;
    int error = ferry_allgather(own, bytes_each, type_byte, all, bytes_each, type_byte, file->comm,
                                form_of(is_nonblocking), &request);
    return finish(error, request);
}

int team_broadcast(const struct file *file, bool is_nonblocking, void *data, int64_t bytes, int root)
{
    struct request *request = NULL;
    int error = ferry_bcast(data, bytes, type_byte, root, file->comm, form_of(is_nonblocking), &request);
    return finish(error, request);
}

int team_maximum(const struct file *file, bool is_nonblocking, int64_t *values, int count)
{
    struct request *request = NULL;
    int error =
        ferry_allreduce(MPI_IN_PLACE, values, count, type_from_handle(MPI_INT64_T),
                        handle_find(KIND_OP, HANDLE_BITS(MPI_MAX)), file->comm, form_of(is_nonblocking), &request);
    return finish(error, request);
}

bool team_is_on_one_host(const struct file *file)
{
    struct team all = local_team(file->comm);
    return team_shares_host(&all);
}

bool team_leads_host(const struct file *file)
{
    struct team all = local_team(file->comm);
    return all.spread == IN_TWO_LEVELS ? all.group->layout->place == 0 : all.spread == ALL_APART || all.rank == 0;
}

void copy_reason(char reason[static EXPLANATION_SIZE])
{
    const char *text = explanation(), *after_name = strstr(text, ": ");
    copy_text(reason, EXPLANATION_SIZE, after_name ? after_name + 2 : text);
}

/* The largest vote is that of the lowest rank that failed. */
static int64_t vote(const struct file *file, int error)
{
    return error ? file->comm->local->size - file->comm->rank : 0;
}

static COLD int spread_failure(const struct file *file, bool is_nonblocking, int error, int64_t largest_vote)
{
    int root = file->comm->local->size - (int)largest_vote;
    struct {
        int error;
        char reason[EXPLANATION_SIZE];
    } failure = {error};
    if (root == file->comm->rank)
        copy_reason(failure.reason);
    int trouble = team_broadcast(file, is_nonblocking, &failure, sizeof failure, root);
    if (trouble || error)
        return trouble ? trouble : error;
    return fail(failure.error, "on rank %d: %s", root, failure.reason);
}

int team_agree(const struct file *file, bool is_nonblocking, int error)
{
    int64_t largest = vote(file, error);
    int trouble = team_maximum(file, is_nonblocking, &largest, 1);
    return trouble || largest == 0 ? trouble : spread_failure(file, is_nonblocking, error, largest);
}

int team_agree_on(const struct file *file, int error, int64_t value, const char *name)
{
    int64_t largest[] = {vote(file, error), value, ~value};
    int trouble = team_maximum(file, false, largest, ARRAY_LENGTH(largest));
    if (trouble)
        return trouble;
    if (largest[0] > 0)
        return spread_failure(file, false, error, largest[0]);
    return largest[1] == ~largest[2] ? MPI_SUCCESS : fail(MPI_ERR_NOT_SAME, "%s is not the same on all ranks", name);
}
