/* File pointers. */
#include "io/pointer.h"

#include "generated/io.h"
#include "generated/rma.h"
#include "io/team.h"
#include "object/error.h"
#include "rma/fast_calls.h"
#include "type/op.h"

static int update(struct file *file, MPI_Op op, int64_t operand, int64_t *before)
{
    if (file_check_open(file))
        return MPI_ERR_FILE;
    if (!file->pointer_window) {
        *before = file->lone_shared_pointer;
        file->lone_shared_pointer = op == MPI_SUM ? *before + operand : operand;
        return MPI_SUCCESS;
    }
    int error = ferry_fetch_and_op(&operand, before, type_from_handle(MPI_INT64_T), 0, 0,
                                   handle_find(KIND_OP, HANDLE_BITS(op)), file->pointer_window);
    return error ? error : ferry_win_flush(0, file->pointer_window);
}

int shared_pointer_create(struct file *file)
{
    file->lone_shared_pointer = file->pointer;
    if (file->comm->local->size == 1)
        return MPI_SUCCESS;
    void *base;
    int64_t bytes = file->comm->rank == 0 ? sizeof file->pointer : 0;
    int error = ferry_win_allocate(bytes, 1, NULL, file->comm, &base, &file->pointer_window);
    if (error)
        return error;
    error = ferry_win_lock_all(MPI_MODE_NOCHECK, file->pointer_window);
    if ((error = team_agree(file, false, error ? error : shared_pointer_set(file, file->pointer))))
        shared_pointer_free(file);
    return error;
}

int shared_pointer_free(struct file *file)
{
    struct win *window = file->pointer_window;
    if (!window)
        return MPI_SUCCESS;
    file->pointer_window = NULL;
    int error = ferry_win_unlock_all(window);
    if (!error)
        error = ferry_win_free(window);
    object_release(window);
    return error;
}

int shared_pointer_add(struct file *file, int64_t etypes, int64_t *before)
{
    return update(file, MPI_SUM, etypes, before);
}

int shared_pointer_set(struct file *file, int64_t value)
{
    return file->comm->rank == 0 ? update(file, MPI_REPLACE, value, &(int64_t){0}) : MPI_SUCCESS;
}

/* Rank 0 has the total only when all have arrived, and so are past their earlier uses of the pointer. */
int shared_pointer_add_in_order(struct file *file, int64_t etypes, int64_t *before)
{
    worker_drain(&file->collective_worker);
    int size = file->comm->local->size;
    int64_t *amounts = must_allocate(size * sizeof *amounts), ahead = 0, total = 0, start = 0;
    int error = team_gather(file, false, &etypes, amounts, sizeof etypes);
    for (int rank = 0; rank < size; total += amounts[rank++])
        ahead = rank == file->comm->rank ? total : ahead;
    free(amounts);
    if (!error && file->comm->rank == 0)
        error = shared_pointer_add(file, total, &start);
    if (!(error = team_agree(file, false, error)))
        error = team_broadcast(file, false, &start, sizeof start, 0);
    *before = start + ahead;
    return error;
}

/* The first etype of the view that starts at or after the end of the file. */
static int find_end(struct file *file, int64_t *end)
{
    int64_t size;
    int error = ferry_file_get_size(file, &size);
    const struct type *layout = file->view.layout;
    int64_t ahead = size - file->view.displacement - layout->true_lb;
    *end = 0;
    if (error || ahead <= 0 || layout->size == 0)
        return error;
    int64_t copies = layout->extent > 0 ? (ahead - 1) / layout->extent + 1 : 1;
    int64_t position = view_seek(&file->view, (struct span){0, copies * layout->size}, size);
    *end = (position + file->etype_bytes - 1) / file->etype_bytes;
    return MPI_SUCCESS;
}

static int resolve(struct file *file, int64_t offset, int whence, int64_t *pointer)
{
    int64_t origin = whence == MPI_SEEK_CUR ? *pointer : 0, target;
    if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
        return fail(MPI_ERR_ARG, "whence is %d, and not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    int error = whence == MPI_SEEK_END ? find_end(file, &origin) : MPI_SUCCESS;
    if (error)
        return error;
    if (__builtin_add_overflow(origin, offset, &target) || target < 0)
        return fail(MPI_ERR_ARG, "offset is %" PRId64 ", which from %" PRId64 " leads outside the view", offset,
                    origin);
    *pointer = target;
    return MPI_SUCCESS;
}

int ferry_file_seek(struct file *fh, int64_t offset, int whence)
{
    int error = file_check_seekable(fh);
    return error ? error : resolve(fh, offset, whence, &fh->pointer);
}

static int seek_shared(struct file *file, int64_t offset, int whence)
{
    int64_t pointer = 0;
    int error = shared_pointer_add(file, 0, &pointer);
    if (!error)
        error = resolve(file, offset, whence, &pointer);
    return error ? error : shared_pointer_set(file, pointer);
}

int ferry_file_seek_shared(struct file *fh, int64_t offset, int whence)
{
    file_settle(fh);
    int error = team_agree_on(fh, file_check_seekable(fh), offset, "offset");
    return error ? error : team_agree(fh, false, fh->comm->rank == 0 ? seek_shared(fh, offset, whence) : MPI_SUCCESS);
}

int ferry_file_get_position(struct file *fh, int64_t *offset)
{
    *offset = fh->pointer;
    return file_check_seekable(fh);
}

int ferry_file_get_position_shared(struct file *fh, int64_t *offset)
{
    return shared_pointer_add(fh, 0, offset);
}
