/* The ranks' output, passed on in whole lines. An unfinished line, such as a prompt, is shown after a moment, and
 * other ranks' lines then wait a while for it to end. */
#pragma once
#include "base/list.h"

struct stream {
    int fd, rank;
    struct sink *sink;
    char *held;
    size_t held_length;
    int64_t held_since;
    struct list in_holding;
};

/* Asked while the reader of mpiexec's output takes nothing. */
extern bool (*output_may_be_dropped)(void);

void stream_open(struct stream *stream, int fd, int to_fd, int rank);

/* Returns false when there is nothing more to read for now. */
bool stream_read(struct stream *stream);

/* Takes what is left in the pipe, and closes it. */
void stream_finish(struct stream *stream);

/* Writes what is due. Returns when more will be, or 0. */
int64_t output_flush(void);

/* Keeps mpiexec's own message until the ranks have had their say. */
void output_set_last_word(const char *text);
void output_close(void);
