#include "io/access.h"

#include "io/datarep.h"
#include "io/pointer.h"
#include "io/team.h"
#include "object/errhandler.h"
#include "object/request.h"
#include "object/status.h"
#include "p2p/completion.h"
#include "p2p/progress.h"
#include "p2p/wait.h"

/* Copying this much to or from the page cache takes about as long as waking a worker. */
enum { LARGEST_IMMEDIATE = 32 * KIB };

int access_locate(const struct file *file, int64_t offset, int64_t bytes, struct span *positions)
{
    struct span found;
    if (offset < 0)
        return fail(MPI_ERR_ARG, "offset is %" PRId64 ", but must not be negative", offset);
    if (__builtin_mul_overflow(offset, file->etype_bytes, &found.start) ||
        __builtin_add_overflow(found.start, bytes, &found.end) || !view_reaches(&file->view, found.end))
        return fail(MPI_ERR_ARG, "offset is %" PRId64 ", which leads past the largest offset of a file", offset);
    *positions = found;
    return MPI_SUCCESS;
}

static int check_mode(const struct access *access)
{
    const struct file *file = access->file;
    if (access->direction == READING && file->amode & MPI_MODE_WRONLY)
        return fail(MPI_ERR_ACCESS, "\"%s\" was opened with MPI_MODE_WRONLY", file->storage.path);
    int error = access->direction == WRITING ? file_check_writable(file) : MPI_SUCCESS;
    return error || access->origin == AT_SHARED_POINTER ? error : file_check_seekable(file);
}

/* Finds how many bytes of the file the access takes. */
static int measure(const struct access *access, int64_t *bytes)
{
    const struct file *file = access->file;
    int64_t each;
    int error = datarep_size(file->datarep, access->type, &each);
    if (error)
        return error;
    if (__builtin_mul_overflow(access->count, each, bytes))
        return fail(MPI_ERR_COUNT, "count is %" PRId64 ", which is more than a file can hold", access->count);
    if (*bytes % file->etype_bytes != 0)
        return fail(MPI_ERR_TYPE, "the data has %" PRId64 " bytes, which is no whole number of etypes of %" PRId64,
                    *bytes, file->etype_bytes);
    if (file->view.layout->size > 0)
        return MPI_SUCCESS;
    if (access->direction == WRITING && *bytes > 0)
        return fail(MPI_ERR_TYPE, "the view's filetype is empty, so the data has no place in the file");
    *bytes = 0;
    return MPI_SUCCESS;
}

static int present_data(struct access *access, int64_t bytes)
{
    if (bytes == 0 || !datarep_converts(access->datarep, access->direction)) {
        access->memory = cursor_over(access->buffer, access->count, access->type);
        if (bytes == 0 || bytes == access->count * access->type->size)
            return MPI_SUCCESS;
        return fail(MPI_ERR_CONVERSION, "\"%s\" changes the size of the data, but has no function to convert it",
                    access->datarep->name);
    }
    /* An aggregator's window may cut a scalar in two, and a user's function must not run on a worker. */
    access->converts_in_pieces = access->datarep->kind == DATAREP_EXTERNAL32 && !access_may_gather(access);
    if (access->converts_in_pieces)
        return MPI_SUCCESS;
    access->converted = malloc(bytes);
    if (!access->converted)
        return fail_for_memory("the data in the file's representation");
    access->memory = cursor_over_bytes(access->converted);
    if (access->direction == READING)
        return MPI_SUCCESS;
    return datarep_encode(access->datarep, access->buffer, access->count, access->type, access->converted);
}

/* Checks the access and moves its pointer on. After an error, a collective one still takes part, with no data. */
static void prepare(struct access *access)
{
    struct file *file = access->file;
    access->datarep = file->datarep;
    int64_t bytes = 0;
    int error = check_mode(access);
    if (!error)
        error = measure(access, &bytes);
    if (!error)
        error = present_data(access, bytes);
    int64_t etypes = error ? 0 : bytes / file->etype_bytes;
    if (access->origin == AT_POINTER) {
        access->offset = file->pointer;
    } else if (access->origin == AT_SHARED_POINTER) {
        int trouble =
            (access->is_collective ? shared_pointer_add_in_order : shared_pointer_add)(file, etypes, &access->offset);
        error = trouble ? trouble : error;
    }
    access->error = error ? error : access_locate(file, access->offset, bytes, &access->positions);
    if (!access->error && access->origin == AT_POINTER)
        file->pointer += etypes;
}

static void carry_out(struct access *access)
{
    if (access->is_collective)
        access->error = access_collectively(access);
    else if (!access->error)
        access->error = access_independently(access);
}

/* Leaves in `moved` the bytes of the user's buffer. It may run a user's callback. */
static void conclude(struct access *access)
{
    char *converted = access->converted;
    access->converted = NULL;
    if (access->converts_in_pieces)
        access->moved = type_measure(access->type, access->moved, IN_EXTERNAL32, IN_BYTES);
    else if (converted && access->error)
        access->moved = 0;
    else if (converted && access->direction == WRITING)
        access->moved = access->count * access->type->size;
    else if (converted)
        access->error = datarep_decode(access->datarep, access->buffer, access->type, converted, &access->moved);
    free(converted);
}

int access_now(struct access access, MPI_Status *status)
{
    struct file *file = access.file;
    if (access.is_collective)
        worker_drain(&file->collective_worker);
    prepare(&access);
    carry_out(&access);
    /* The pointer stops where the access did, as at the end of the file. */
    if (access.origin == AT_POINTER && access.moved < span_length(access.positions))
        file->pointer -= (span_length(access.positions) - access.moved) / file->etype_bytes;
    conclude(&access);
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, access.moved);
    return access.error;
}

struct pending {
    struct request request;
    struct chore chore;
    struct task conversion;
    struct access access; /* with references to its file and type */
    const struct call *call;
    char *reason; /* for its error, since an explanation belongs to a thread */
};

static void keep_reason(struct pending *pending)
{
    if (!pending->access.error || pending->reason)
        return;
    pending->reason = must_allocate(EXPLANATION_SIZE);
    copy_reason(pending->reason);
}

static int recall_error(const struct pending *pending)
{
    return pending->access.error ? fail(pending->access.error, "%s", pending->reason) : MPI_SUCCESS;
}

static int report(struct request *request, MPI_Status *status)
{
    struct pending *pending = (struct pending *)request;
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, pending->access.moved);
    if (pending->access.error)
        error_blame(&pending->access.file->scope);
    return recall_error(pending);
}

static int release(struct request *request)
{
    struct pending *pending = (struct pending *)request;
    object_release(pending->access.file);
    object_release(pending->access.type);
    free(pending->reason);
    return plain_request_class.release(request);
}

/* An access cannot be taken back, so cancelling it never succeeds. */
static int cancel(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static const struct request_class pending_class = {
    .report = report, .release = release, .cancel = cancel, .purpose = "a nonblocking file access"};

/* The buffer is filled before the request completes, since nobody waits for one that was freed. */
static void complete(struct pending *pending)
{
    conclude(&pending->access);
    keep_reason(pending);
    request_complete(&pending->request);
}

static bool convert_for_user(struct task *task)
{
    struct pending *pending = container_of(task, struct pending, conversion);
    struct file *file = pending->access.file;
    complete(pending);
    file->unconverted_reads--;
    wait_recheck_conditions();
    return true;
}

static void run(struct chore *chore)
{
    struct pending *pending = container_of(chore, struct pending, chore);
    this_thread.call = pending->call;
    recall_error(pending);
    struct access *access = &pending->access;
    carry_out(access);
    bool calls_user = access->converted && access->direction == READING && access->datarep->kind == DATAREP_USER;
    if (calls_user && !access->error && this_thread.is_helper) {
        access->file->unconverted_reads++;
        pending->conversion = (struct task){.run = convert_for_user, .needs_application = true};
        progress_add(&pending->conversion);
    } else {
        complete(pending);
    }
}

static bool is_immediate(const struct access *access)
{
    const struct file *file = access->file;
    return !access->is_collective && span_length(access->positions) <= LARGEST_IMMEDIATE && file->storage.is_local &&
           file->view.layout->is_dense && !file->is_atomic && file->independent_worker.unfinished == 0;
}

int access_start(struct access access, struct request **request)
{
    struct file *file = access.file;
    if (file_check_open(file)) /* Its workers have gone. */
        return MPI_ERR_FILE;
    access.is_nonblocking = true;
    prepare(&access);
    if (access.error && !access.is_collective) {
        free(access.converted);
        return access.error;
    }
    struct pending *pending = must_allocate(sizeof *pending);
    *pending = (struct pending){.chore.run = run, .access = access, .call = this_thread.call};
    request_init(&pending->request, &pending_class, NULL);
    object_retain(file);
    object_retain(access.type);
    keep_reason(pending);
    if (is_immediate(&access))
        run(&pending->chore);
    else
        worker_add(access.is_collective ? &file->collective_worker : &file->independent_worker, &pending->chore);
    *request = &pending->request;
    return MPI_SUCCESS;
}

int access_begin(struct access access)
{
    if (access.file->split)
        return fail(MPI_ERR_IO, "another split collective access has begun on this file, and must end first");
    return access_start(access, &access.file->split);
}

int access_end(struct file *file, enum io_direction direction, MPI_Status *status)
{
    struct pending *pending = (struct pending *)file->split;
    if (!pending || pending->access.direction != direction)
        return fail(MPI_ERR_IO, "no split collective %s has begun on this file",
                    direction == WRITING ? "write" : "read");
    file->split = NULL;
    return request_wait_and_release(&pending->request, status);
}
