/* A typed buffer, and the ways in which collectives divide one among ranks. */
#pragma once
#include "object/arguments.h"
#include "type/cursor.h"

struct data {
    void *buffer;
    int64_t count;
    struct type *type;
};

static inline struct data data_of(const void *buffer, int64_t count, struct type *type)
{
    return (struct data){(void *)buffer, count, type};
}

static inline struct data no_data(void)
{
    return data_of(NULL, 0, type_byte);
}

static inline int64_t data_bytes(struct data data)
{
    return data.count * data.type->size;
}

static inline struct cursor data_cursor(struct data data)
{
    return cursor_over(data.buffer, data.count, data.type);
}

/* `count` elements, starting at element `first`. */
static inline struct data data_slice(struct data data, int64_t first, int64_t count)
{
    return (struct data){(void *)((uintptr_t)data.buffer + first * data.type->extent), count, data.type};
}

/* A block for each rank, in any of the ways that MPI describes them. */
struct blocks {
    struct data first;                   /* the whole description, where all blocks are alike */
    struct counts counts, displacements; /* for the v and w forms */
    const MPI_Datatype *types;           /* for the w forms, whose displacements are in bytes */
    bool is_repeated;                    /* every block is the first */
};

ALWAYS_INLINE struct data block_at(const struct blocks *blocks, int rank)
{
    if (!blocks->counts.items)
        return data_slice(blocks->first, blocks->is_repeated ? 0 : rank * blocks->first.count, blocks->first.count);
    struct data block =
        data_slice(blocks->first, counts_at(blocks->displacements, rank), counts_at(blocks->counts, rank));
    if (blocks->types && block.count > 0)
        block.type = type_from_handle(blocks->types[rank]);
    if (!block.type) /* The entry point has checked the handles. */
        __builtin_unreachable();
    return block;
}

static inline struct blocks even_blocks(const void *buffer, int64_t count, struct type *type)
{
    return (struct blocks){.first = data_of(buffer, count, type)};
}

static inline struct blocks repeated_block(struct data data)
{
    return (struct blocks){.first = data, .is_repeated = true};
}

static inline struct blocks varied_blocks(const void *buffer, struct counts counts, struct counts displacements,
                                          struct type *type)
{
    return (struct blocks){.first = data_of(buffer, 0, type), .counts = counts, .displacements = displacements};
}

static inline struct blocks typed_blocks(const void *buffer, struct counts counts, struct counts displacements,
                                         const MPI_Datatype *types)
{
    struct blocks blocks = varied_blocks(buffer, counts, displacements, type_byte);
    blocks.types = types;
    return blocks;
}

/* Parts that lie end to end in rank order, so that those of several ranks can travel as one message. */
struct partition {
    struct data whole;     /* its count is not used */
    int64_t each, extra;   /* the first `extra` parts have one element more than `each`... */
    const int64_t *starts; /* ...unless this lists where each part starts, and where the last ends */
    int origin;            /* the part that `whole` begins with */
};

static inline struct partition even_partition(struct data whole, int parts)
{
    return (struct partition){.whole = whole, .each = whole.count / parts, .extra = whole.count % parts};
}

static inline int64_t part_start(const struct partition *partition, int part)
{
    return partition->starts ? partition->starts[part] : part * partition->each + min64(part, partition->extra);
}

/* The parts from `first` up to `end`. */
static inline struct data parts_at(const struct partition *partition, int first, int end)
{
    int64_t start = part_start(partition, first);
    return data_slice(partition->whole, start - part_start(partition, partition->origin),
                      part_start(partition, end) - start);
}

static inline struct data part_at(const struct partition *partition, int part)
{
    return parts_at(partition, part, part + 1);
}
