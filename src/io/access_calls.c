/* The many calls that read and write. They differ in where they start, who takes part, and how they end. */
#include "generated/io.h"
#include "io/access.h"

#define DATA(constness) constness void *buf, int64_t count, struct type *datatype
#define ACCESS(way, ...)                                                                                   \
    (struct access)                                                                                        \
    {                                                                                                      \
        .file = fh, .direction = way, .buffer = (void *)buf, .count = count, .type = datatype, __VA_ARGS__ \
    }

#define WITH_OFFSET .origin = AT_OFFSET, .offset = offset
#define WITH_POINTER .origin = AT_POINTER
#define WITH_SHARED_POINTER .origin = AT_SHARED_POINTER
#define TOGETHER .is_collective = true

#define END_FUNCTION(name, way, constness)                                                \
    int ferry_file_##name##_end(struct file *fh, constness void *buf, MPI_Status *status) \
    {                                                                                     \
        (void)buf;                                                                        \
        return access_end(fh, way, status);                                               \
    }

#define ACCESS_FUNCTIONS(verb, way, constness)                                                                  \
    int ferry_file_##verb##_at(struct file *fh, int64_t offset, DATA(constness), MPI_Status *status)            \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_OFFSET), status);                                                    \
    }                                                                                                           \
    int ferry_file_i##verb##_at(struct file *fh, int64_t offset, DATA(constness), struct request **request)     \
    {                                                                                                           \
        return access_start(ACCESS(way, WITH_OFFSET), request);                                                 \
    }                                                                                                           \
    int ferry_file_##verb##_at_all(struct file *fh, int64_t offset, DATA(constness), MPI_Status *status)        \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_OFFSET, TOGETHER), status);                                          \
    }                                                                                                           \
    int ferry_file_i##verb##_at_all(struct file *fh, int64_t offset, DATA(constness), struct request **request) \
    {                                                                                                           \
        return access_start(ACCESS(way, WITH_OFFSET, TOGETHER), request);                                       \
    }                                                                                                           \
    int ferry_file_##verb##_at_all_begin(struct file *fh, int64_t offset, DATA(constness))                      \
    {                                                                                                           \
        return access_begin(ACCESS(way, WITH_OFFSET, TOGETHER));                                                \
    }                                                                                                           \
    END_FUNCTION(verb##_at_all, way, constness)                                                                 \
    int ferry_file_##verb(struct file *fh, DATA(constness), MPI_Status *status)                                 \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_POINTER), status);                                                   \
    }                                                                                                           \
    int ferry_file_i##verb(struct file *fh, DATA(constness), struct request **request)                          \
    {                                                                                                           \
        return access_start(ACCESS(way, WITH_POINTER), request);                                                \
    }                                                                                                           \
    int ferry_file_##verb##_all(struct file *fh, DATA(constness), MPI_Status *status)                           \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_POINTER, TOGETHER), status);                                         \
    }                                                                                                           \
    int ferry_file_i##verb##_all(struct file *fh, DATA(constness), struct request **request)                    \
    {                                                                                                           \
        return access_start(ACCESS(way, WITH_POINTER, TOGETHER), request);                                      \
    }                                                                                                           \
    int ferry_file_##verb##_all_begin(struct file *fh, DATA(constness))                                         \
    {                                                                                                           \
        return access_begin(ACCESS(way, WITH_POINTER, TOGETHER));                                               \
    }                                                                                                           \
    END_FUNCTION(verb##_all, way, constness)                                                                    \
    int ferry_file_##verb##_shared(struct file *fh, DATA(constness), MPI_Status *status)                        \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_SHARED_POINTER), status);                                            \
    }                                                                                                           \
    int ferry_file_i##verb##_shared(struct file *fh, DATA(constness), struct request **request)                 \
    {                                                                                                           \
        return access_start(ACCESS(way, WITH_SHARED_POINTER), request);                                         \
    }                                                                                                           \
    int ferry_file_##verb##_ordered(struct file *fh, DATA(constness), MPI_Status *status)                       \
    {                                                                                                           \
        return access_now(ACCESS(way, WITH_SHARED_POINTER, TOGETHER), status);                                  \
    }                                                                                                           \
    int ferry_file_##verb##_ordered_begin(struct file *fh, DATA(constness))                                     \
    {                                                                                                           \
        return access_begin(ACCESS(way, WITH_SHARED_POINTER, TOGETHER));                                        \
    }                                                                                                           \
    END_FUNCTION(verb##_ordered, way, constness)

ACCESS_FUNCTIONS(read, READING, )
ACCESS_FUNCTIONS(write, WRITING, const)
