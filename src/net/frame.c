#include "net/link_parts.h"

static struct pool pools[] = {
    {.block_size = sizeof(struct frame) + SMALL_FRAME, .spare_cap = 1024},
    {.block_size = sizeof(struct frame) + MEDIUM_FRAME, .spare_cap = 128},
    {.block_size = sizeof(struct frame) + USUAL_COPIED_PAYLOAD, .spare_cap = 64},
    {.block_size = sizeof(struct frame) + USUAL_LENT_PAYLOAD, .spare_cap = 8},
    {.block_size = sizeof(struct frame) + LARGEST_COPIED_PAYLOAD, .spare_cap = 4},
    {.block_size = sizeof(struct frame) + LARGEST_PAYLOAD, .spare_cap = 2},
};

static struct pool *pool_for(int64_t bytes)
{
    return &pools[(bytes > SMALL_FRAME) + (bytes > MEDIUM_FRAME) + (bytes > USUAL_COPIED_PAYLOAD) +
                  (bytes > USUAL_LENT_PAYLOAD) + (bytes > LARGEST_COPIED_PAYLOAD)];
}

int frame_capacity_for(int64_t bytes)
{
    return (int)(pool_for(bytes)->block_size - sizeof(struct frame));
}

struct frame *frame_allocate(int64_t bytes)
{
    struct frame *frame = pool_take(pool_for(bytes));
    *frame = (struct frame){.payload = frame->space, .capacity = frame_capacity_for(bytes)};
    return frame;
}

void frame_free(struct frame *frame)
{
    pool_give(pool_for(frame->capacity), frame);
}
