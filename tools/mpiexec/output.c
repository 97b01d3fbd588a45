#include "output.h"

#include "job.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PROMPT_DELAY (50 * MILLISECOND)
#define LONGEST_TURN (2 * SECOND)
#define MOST_HELD (1 * MIB)
enum { READ_SIZE = 65536, STALL_MILLISECONDS = 500 };

/* One of mpiexec's own two outputs. */
static struct sink {
    int fd;
    const struct stream *speaker; /* whose line is unfinished */
    int64_t speaking_since;
} sinks[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};

bool (*output_may_be_dropped)(void);

static struct list holding = LIST_INIT(holding);
static char *last_word;

/* Returns false if the reader has stalled, and the user has asked for the job to end. */
static bool await_room(const struct sink *sink)
{
    while (poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, STALL_MILLISECONDS) == 0)
        if (output_may_be_dropped())
            return false;
    return true;
}

/* Room in a pipe means room for PIPE_BUF bytes, so no write blocks. */
static void write_all(struct sink *sink, const char *bytes, size_t length)
{
    while (length > 0 && sink->fd >= 0) {
        if (!await_room(sink)) {
            sink->fd = -1;
            return;
        }
        ssize_t written = write(sink->fd, bytes, min64((int64_t)length, PIPE_BUF));
        if (written < 0 && errno != EAGAIN && errno != EINTR) {
            job_fail(errno == EPIPE ? 128 + SIGPIPE : 1, "cannot write the job's output: %m");
            sink->fd = -1;
        }
        bytes += max64(written, 0);
        length -= max64(written, 0);
    }
}

static void write_tagged(const struct stream *stream, size_t length)
{
    char *tagged = NULL;
    size_t tagged_length = 0;
    FILE *file = open_memstream(&tagged, &tagged_length);
    for (size_t at = 0; file && at < length; at++) {
        if (at == 0 ? stream->sink->speaker != stream : stream->held[at - 1] == '\n')
            fprintf(file, "[%d] ", stream->rank);
        putc_unlocked(stream->held[at], file);
    }
    if (file)
        fclose(file);
    write_all(stream->sink, tagged, tagged_length);
    free(tagged);
}

static void pass_on(struct stream *stream, size_t length, int64_t now)
{
    struct sink *sink = stream->sink;
    if (sink->speaker && sink->speaker != stream)
        write_all(sink, "\n", 1);
    if (options.tags_output)
        write_tagged(stream, length);
    else
        write_all(sink, stream->held, length);
    sink->speaker = stream->held[length - 1] == '\n' ? NULL : stream;
    sink->speaking_since = stream->held_since = now;
    stream->held_length -= length;
    memmove(stream->held, stream->held + length, stream->held_length);
    if (stream->held_length == 0)
        list_remove(&stream->in_holding);
}

/* Returns when to try again, or 0. */
static int64_t flush(struct stream *stream, int64_t now)
{
    const struct sink *sink = stream->sink;
    const struct stream *speaker = sink->speaker;
    bool is_overfull = stream->held_length >= MOST_HELD;
    if (speaker && speaker != stream && speaker->fd >= 0 && now < sink->speaking_since + LONGEST_TURN && !is_overfull)
        return sink->speaking_since + LONGEST_TURN;
    const char *last_newline = memrchr(stream->held, '\n', stream->held_length);
    if (last_newline)
        pass_on(stream, last_newline + 1 - stream->held, now);
    else if (is_overfull || stream->fd < 0 || speaker == stream || now >= stream->held_since + PROMPT_DELAY)
        pass_on(stream, stream->held_length, now);
    return stream->held_length ? stream->held_since + PROMPT_DELAY : 0;
}

int64_t output_flush(void)
{
    int64_t now = clock_now(), deadline = 0;
    for (int i = 0; i < 2; i++)
        if (sinks[i].speaker && sinks[i].speaker->held_length > 0)
            flush((struct stream *)sinks[i].speaker, now);
    list_for_each (stream, &holding, struct stream, in_holding) {
        int64_t due = flush(stream, now);
        deadline = due && (!deadline || due < deadline) ? due : deadline;
    }
    return deadline;
}

void stream_open(struct stream *stream, int fd, int to_fd, int rank)
{
    *stream = (struct stream){.fd = fd, .rank = rank, .sink = &sinks[to_fd == STDERR_FILENO]};
    fcntl(fd, F_SETFL, O_NONBLOCK);
}

static void close_stream(struct stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}

bool stream_read(struct stream *stream)
{
    static char incoming[READ_SIZE];
    ssize_t length = read(stream->fd, incoming, sizeof incoming);
    if (length == 0)
        close_stream(stream);
    if (length <= 0)
        return false;
    if (stream->held_length == 0) {
        list_append(&holding, &stream->in_holding);
        stream->held_since = clock_now();
    }
    stream->held = must_reallocate(stream->held, stream->held_length + length);
    memcpy(stream->held + stream->held_length, incoming, length);
    stream->held_length += length;
    return true;
}

void stream_finish(struct stream *stream)
{
    /* A child of the rank may still be writing, so this stops at the most that a pipe holds. */
    for (int64_t taken = 0; taken <= MIB && stream->fd >= 0 && stream_read(stream); taken += READ_SIZE)
        continue;
    close_stream(stream);
}

void output_set_last_word(const char *text)
{
    last_word = must_duplicate(text);
}

void output_close(void)
{
    while (output_flush())
        continue;
    if (last_word && options.is_spawned)
        dprintf(SPAWN_REPORT_FD, "%s", last_word);
    else if (last_word)
        dprintf(STDERR_FILENO, "%smpiexec: %s\n", sinks[1].speaker ? "\n" : "", last_word);
}
