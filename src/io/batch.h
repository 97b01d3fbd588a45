/* Messages on a file's communicator that are waited for together. */
#pragma once
#include "io/file.h"

struct batch {
    struct request **requests; /* with room for a message to or from each rank */
    int count;
    int error; /* the first of any message */
};

void batch_init(struct batch *batch, const struct file *file);
void batch_clear(struct batch *batch);

void batch_send(struct batch *batch, const struct file *file, const void *data, int64_t bytes, int rank);
void batch_receive(struct batch *batch, const struct file *file, void *data, int64_t bytes, int rank);

/* Leaves the batch empty, and returns its error. */
int batch_wait(struct batch *batch);
