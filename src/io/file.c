/* Opening and closing, and the calls that concern a file as a whole. */
#include "io/file.h"

#include "comm/create.h"
#include "comm/hints.h"
#include "generated/io.h"
#include "io/pointer.h"
#include "io/team.h"
#include "object/error.h"
#include "p2p/wait.h"

#include <fcntl.h>

enum {
    ACCESS_MODES = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR,
    ALL_MODES = ACCESS_MODES | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN |
                MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND,
};

static bool has_converted_reads(struct waiter *waiter)
{
    return ((struct file *)waiter->subject)->unconverted_reads == 0;
}

void file_settle(struct file *file)
{
    worker_drain(&file->independent_worker);
    worker_drain(&file->collective_worker);
    if (file->unconverted_reads > 0)
        wait_until(has_converted_reads, file, "the conversion of the file's nonblocking reads");
}

int file_check_open(const struct file *file)
{
    return file->is_closed ? fail(MPI_ERR_FILE, "\"%s\" has been closed", file->storage.path) : MPI_SUCCESS;
}

int file_check_writable(const struct file *file)
{
    if (file->amode & MPI_MODE_RDONLY)
        return fail(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY", file->storage.path);
    return MPI_SUCCESS;
}

int file_check_seekable(const struct file *file)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return fail(
            MPI_ERR_UNSUPPORTED_OPERATION,
            "\"%s\" was opened with MPI_MODE_SEQUENTIAL, which allows only reads and writes at the shared pointer",
            file->storage.path);
    return MPI_SUCCESS;
}

static int check_amode(int amode)
{
    if (amode & ~ALL_MODES)
        return fail(MPI_ERR_AMODE, "amode has the bits %#x, which are no mode of a file", amode & ~ALL_MODES);
    if (__builtin_popcount(amode & ACCESS_MODES) != 1)
        return fail(MPI_ERR_AMODE, "amode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (amode & MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return fail(MPI_ERR_AMODE, "amode has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (amode & MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_AMODE, "amode has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL");
    return MPI_SUCCESS;
}

static void destroy(struct object *object)
{
    struct file *file = (struct file *)object;
    file_clear_view(file);
    storage_clear(&file->storage);
    object_release(file->comm);
    object_release(file->memory_kinds);
    scope_clear(&file->scope);
    free(file);
}

static struct file *create(struct comm *comm, const char *name, int amode)
{
    struct file *file = must_allocate(sizeof *file);
    scope_init(&file->scope, KIND_FILE, default_file_scope.errhandler, destroy);
    file->comm = comm_create(comm->local, comm->local, context_derive(comm, 0), comm);
    file->amode = amode;
    storage_init(&file->storage, name);
    file_init_view(file);
    return file;
}

/* Rank 0 goes first, so that it alone creates the file. Names may lead each host to a disk of its own, so the others
 * create it too if it is not there. */
static int open_everywhere(struct file *file)
{
    int amode = file->amode, permissions = file->hints.permissions;
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    int creation = amode & MPI_MODE_CREATE ? O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0) : 0;
    bool is_first = file->comm->rank == 0;
    int error = is_first ? UNLOCKED(storage_open(&file->storage, flags | creation, permissions)) : MPI_SUCCESS;
    if ((error = team_agree(file, false, error)))
        return error;
    error = is_first ? MPI_SUCCESS : UNLOCKED(storage_open(&file->storage, flags, 0));
    if (error == MPI_ERR_NO_SUCH_FILE && creation)
        error = UNLOCKED(storage_open(&file->storage, flags | O_CREAT, permissions));
    if (!error && amode & MPI_MODE_APPEND)
        error = UNLOCKED(storage_size(&file->storage, &file->pointer));
    return team_agree(file, false, error);
}

int ferry_file_open(struct comm *comm, const char *filename, int amode, struct info *info, struct file **fh)
{
    struct file *file = create(comm, filename, amode);
    file->hints.permissions = file_hints_permissions(info);
    memory_kinds_report(file->memory_kinds = info_create(), comm, info);
    int error = team_agree_on(file, check_amode(amode), amode, "amode");
    if (!error)
        error = open_everywhere(file);
    file_hints_init(file);
    if (!error)
        error = file_hints_update(file, info);
    if (!error)
        error = shared_pointer_create(file);
    if (error) {
        (void)UNLOCKED(storage_close(&file->storage));
        object_release(file);
        return error;
    }
    *fh = file;
    return MPI_SUCCESS;
}

typedef int file_change(const struct storage *storage, int64_t size);

/* Each host may have a file of its own. Rank 0 goes first, so that the others find the work done if they share one. */
static int change_on_every_host(struct file *file, file_change *change, int64_t size)
{
    bool is_first = file->comm->rank == 0;
    int error = team_agree(file, false, is_first ? UNLOCKED(change(&file->storage, size)) : MPI_SUCCESS);
    if (error || team_is_on_one_host(file))
        return error;
    bool is_next = !is_first && team_leads_host(file);
    return team_agree(file, false, is_next ? UNLOCKED(change(&file->storage, size)) : MPI_SUCCESS);
}

static int delete_if_there(const struct storage *storage, int64_t size)
{
    (void)size;
    int error = storage_delete(storage);
    return error == MPI_ERR_NO_SUCH_FILE ? MPI_SUCCESS : error;
}

int ferry_file_close(struct file *fh)
{
    if (fh->is_closed)
        return MPI_SUCCESS;
    if (fh->split)
        return fail(MPI_ERR_OTHER, "a split collective access has begun, and must end first");
    file_settle(fh);
    worker_stop(&fh->independent_worker);
    worker_stop(&fh->collective_worker);
    fh->is_closed = true;
    int error = shared_pointer_free(fh), closing_error = UNLOCKED(storage_close(&fh->storage));
    error = team_agree(fh, false, closing_error ? closing_error : error);
    if (!(fh->amode & MPI_MODE_DELETE_ON_CLOSE))
        return error;
    char reason[EXPLANATION_SIZE]; /* finding the file gone replaces the explanation */
    if (error)
        copy_reason(reason);
    int deleting_error = change_on_every_host(fh, delete_if_there, 0);
    return deleting_error || !error ? deleting_error : fail(error, "%s", reason);
}

int ferry_file_delete(const char *filename, struct info *info)
{
    (void)info;
    struct storage storage;
    storage_init(&storage, filename);
    int error = UNLOCKED(storage_delete(&storage));
    storage_clear(&storage);
    return error;
}

/* The first agreement keeps the change behind every rank's earlier accesses, and the last ahead of the later. */
static int change_size(struct file *file, int64_t size, file_change *change)
{
    file_settle(file);
    int error =
        size < 0 ? fail(MPI_ERR_ARG, "size is %" PRId64 ", but must not be negative", size) : file_check_writable(file);
    if ((error = team_agree_on(file, error ? error : file_check_seekable(file), size, "size")))
        return error;
    return change_on_every_host(file, change, size);
}

int ferry_file_set_size(struct file *fh, int64_t size)
{
    return change_size(fh, size, storage_resize);
}

int ferry_file_preallocate(struct file *fh, int64_t size)
{
    return change_size(fh, size, storage_reserve);
}

int ferry_file_get_size(struct file *fh, int64_t *size)
{
    return UNLOCKED(storage_size(&fh->storage, size));
}

int ferry_file_sync(struct file *fh)
{
    file_settle(fh);
    return team_agree(fh, false, fh->amode & MPI_MODE_RDONLY ? MPI_SUCCESS : UNLOCKED(storage_sync(&fh->storage)));
}

int ferry_file_set_atomicity(struct file *fh, int flag)
{
    file_settle(fh);
    int error = team_agree_on(fh, MPI_SUCCESS, flag != 0, "flag");
    fh->is_atomic = error ? fh->is_atomic : flag != 0;
    return error;
}

int ferry_file_get_atomicity(struct file *fh, int *flag)
{
    *flag = fh->is_atomic;
    return MPI_SUCCESS;
}

int ferry_file_get_amode(struct file *fh, int *amode)
{
    *amode = fh->amode;
    return MPI_SUCCESS;
}

int ferry_file_get_group(struct file *fh, struct group **group)
{
    *group = object_retain(fh->comm->local);
    return MPI_SUCCESS;
}
