#include "io/storage.h"

#include "base/memory.h"
#include "object/error.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static int class_of(int reason)
{
    switch (reason) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return MPI_ERR_BAD_FILE;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

static COLD int fail_to(const char *action, const struct storage *storage, int reason)
{
    /* A long path loses its start, so that the reason still fits in the message. */
    enum { LONGEST_PATH = EXPLANATION_SIZE / 2 };
    int64_t skipped = max64((int64_t)strlen(storage->path) - LONGEST_PATH, 0);
    return fail(class_of(reason), "cannot %s \"%s%s\": %s", action, skipped ? "..." : "", storage->path + skipped,
                strerror(reason));
}

static int check(long result, const char *action, const struct storage *storage)
{
    return result < 0 ? fail_to(action, storage, errno) : MPI_SUCCESS;
}

/* Programs that were written for other libraries may name a file system in front of the path. */
static const char *without_prefix(const char *name)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

void storage_init(struct storage *storage, const char *name)
{
    *storage = (struct storage){.fd = -1, .path = must_duplicate(without_prefix(name))};
    pthread_mutex_init(&storage->in_range, NULL);
}

void storage_clear(struct storage *storage)
{
    pthread_mutex_destroy(&storage->in_range);
    free(storage->path);
}

static bool is_local(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) < 0)
        return false;
    uint32_t kind = system.f_type;
    return kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC || kind == BTRFS_SUPER_MAGIC || kind == TMPFS_MAGIC ||
           kind == F2FS_SUPER_MAGIC || kind == OVERLAYFS_SUPER_MAGIC;
}

/* The program may change its directory before the file is deleted on closing. */
static void make_path_absolute(struct storage *storage)
{
    char *directory = storage->path[0] == '/' ? NULL : get_current_dir_name(), *path;
    if (directory && asprintf(&path, "%s/%s", directory, storage->path) >= 0) {
        free(storage->path);
        storage->path = path;
        storage->given_at = strlen(directory) + 1;
    }
    free(directory);
}

int storage_open(struct storage *storage, int flags, mode_t permissions)
{
    struct stat status;
    flags |= O_CLOEXEC | O_NOCTTY;
    /* Writing through a mapping needs the right to read. */
    if ((flags & O_ACCMODE) == O_WRONLY)
        storage->fd = (int)TEMP_FAILURE_RETRY(open(storage->path, (flags & ~O_ACCMODE) | O_RDWR, permissions));
    if (storage->fd < 0)
        storage->fd = (int)TEMP_FAILURE_RETRY(open(storage->path, flags, permissions));
    if (storage->fd < 0 || fstat(storage->fd, &status) < 0)
        return fail_to("open", storage, errno);
    if (S_ISDIR(status.st_mode))
        return fail_to("open", storage, EISDIR);
    storage->is_local = S_ISREG(status.st_mode) && is_local(storage->fd);
    make_path_absolute(storage);
    return MPI_SUCCESS;
}

int storage_close(struct storage *storage)
{
    int fd = storage->fd;
    storage->fd = -1;
    return fd < 0 ? MPI_SUCCESS : check(close(fd), "close", storage);
}

int storage_delete(const struct storage *storage)
{
    return check(unlink(storage->path), "delete", storage);
}

int storage_sync(const struct storage *storage)
{
    long result = TEMP_FAILURE_RETRY(fsync(storage->fd));
    /* Devices such as /dev/null have nothing to flush. */
    return result < 0 && errno == EINVAL ? MPI_SUCCESS : check(result, "sync", storage);
}

int storage_size(const struct storage *storage, int64_t *size)
{
    *size = lseek(storage->fd, 0, SEEK_END);
    return check(*size, "find the size of", storage);
}

int storage_resize(const struct storage *storage, int64_t size)
{
    return check(TEMP_FAILURE_RETRY(ftruncate(storage->fd, size)), "resize", storage);
}

int storage_reserve(const struct storage *storage, int64_t size)
{
    int reason = 0;
    while (size > 0 && (reason = posix_fallocate(storage->fd, 0, size)) == EINTR)
        continue;
    return reason ? fail_to("preallocate", storage, reason) : MPI_SUCCESS;
}

int storage_move(const struct storage *storage, enum io_direction direction, void *data, int64_t bytes, int64_t offset,
                 int64_t *moved)
{
    for (int64_t done = 0; done < bytes;) {
        char *at = (char *)data + done;
        long result = TEMP_FAILURE_RETRY(direction == WRITING ? pwrite(storage->fd, at, bytes - done, offset + done)
                                                              : pread(storage->fd, at, bytes - done, offset + done));
        if (result < 0)
            return fail_to(direction == WRITING ? "write" : "read", storage, errno);
        if (result == 0)
            return direction == WRITING ? fail_to("write", storage, ENOSPC) : MPI_SUCCESS;
        done += result;
        *moved += result;
    }
    return MPI_SUCCESS;
}

/* These locks belong to the descriptor, so closing another one for the same file does not drop them. */
static long set_lock(const struct storage *storage, short type, int64_t start, int64_t length)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return TEMP_FAILURE_RETRY(fcntl(storage->fd, F_OFD_SETLKW, &range));
}

int storage_lock(struct storage *storage, enum io_direction direction, int64_t start, int64_t end)
{
    pthread_mutex_lock(&storage->in_range);
    int error = check(set_lock(storage, direction == WRITING ? F_WRLCK : F_RDLCK, start, end - start),
                      "take the lock that atomic mode needs on", storage);
    if (error)
        pthread_mutex_unlock(&storage->in_range);
    return error;
}

int storage_unlock(struct storage *storage)
{
    int error = check(set_lock(storage, F_UNLCK, 0, 0), "unlock", storage);
    pthread_mutex_unlock(&storage->in_range);
    return error;
}
