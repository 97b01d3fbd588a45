/* A buffer that has a block for each rank, in any of the ways that MPI describes one. */
#pragma once
#include "coll/schedule.h"

struct blocks {
    struct data first;                   /* the whole description, where all blocks are alike and adjacent */
    struct counts counts, displacements; /* for the v and w forms */
    const MPI_Datatype *types;           /* for the w forms, whose displacements are in bytes */
};

static inline struct data block_at(const struct blocks *blocks, int rank)
{
    if (!blocks->counts.items)
        return data_slice(blocks->first, rank * blocks->first.count, blocks->first.count);
    struct data block =
        data_slice(blocks->first, counts_at(blocks->displacements, rank), counts_at(blocks->counts, rank));
    if (blocks->types && block.count > 0)
        block.type = type_from_handle(blocks->types[rank]);
    return block;
}

static inline struct blocks even_blocks(const void *buffer, int64_t count, struct type *type)
{
    return (struct blocks){.first = {(void *)buffer, count, type}};
}

static inline struct blocks varied_blocks(const void *buffer, struct counts counts, struct counts displacements,
                                          struct type *type)
{
    return (struct blocks){{(void *)buffer, 0, type}, counts, displacements, NULL};
}

static inline struct blocks typed_blocks(const void *buffer, struct counts counts, struct counts displacements,
                                         const MPI_Datatype *types)
{
    return (struct blocks){{(void *)buffer, 0, type_byte}, counts, displacements, types};
}
