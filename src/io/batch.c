#include "io/batch.h"

#include "p2p/fast_calls.h"

void batch_init(struct batch *batch, const struct file *file)
{
    *batch = (struct batch){.requests = must_allocate(file->comm->local->size * sizeof *batch->requests)};
}

void batch_clear(struct batch *batch)
{
    free(batch->requests);
}

static void count_in(struct batch *batch, int error)
{
    batch->count += !error;
    batch->error = batch->error ? batch->error : error;
}

void batch_send(struct batch *batch, const struct file *file, const void *data, int64_t bytes, int rank)
{
    count_in(batch, ferry_isend(data, bytes, type_byte, rank, 0, file->comm, &batch->requests[batch->count]));
}

void batch_receive(struct batch *batch, const struct file *file, void *data, int64_t bytes, int rank)
{
    count_in(batch, ferry_irecv(data, bytes, type_byte, rank, 0, file->comm, &batch->requests[batch->count]));
}

int batch_wait(struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        int error = worker_await(batch->requests[i]);
        batch->error = batch->error ? batch->error : error;
    }
    batch->count = 0;
    return batch->error;
}
