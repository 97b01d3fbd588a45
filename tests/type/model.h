/* Random nested datatypes, each beside a naive type map that says what it must do. */
#pragma once
#include "check.h"

enum { MOST_ENTRIES = 6000, MOST_BLOCKS = 90 };

struct model {
    MPI_Datatype type;
    int count;
    struct entry {
        long offset;
        int size;
    } * entries;
    bool has_markers, has_overflowed;
    long lb, ub, size;
};

static uint64_t seed = 1;

static inline int between(int lowest, int highest)
{
    return lowest + (int)random_below(&seed, highest - lowest + 1);
}

static inline struct model empty_model(void)
{
    return (struct model){MPI_DATATYPE_NULL, .entries = malloc(MOST_ENTRIES * sizeof(struct entry))};
}

static inline void free_model(struct model *model)
{
    MPI_Type_free(&model->type);
    free(model->entries);
}

static inline long extent_of(const struct model *model)
{
    return model->ub - model->lb;
}

static inline void add_block(struct model *model, const struct model *child, long displacement, int length)
{
    for (int i = 0; i < length && (child->count > 0 || child->has_markers); i++) {
        long at = displacement + i * extent_of(child);
        bool replaces = !model->has_markers && (child->has_markers || model->count == 0);
        if (replaces || child->has_markers == model->has_markers) {
            model->lb = replaces || at + child->lb < model->lb ? at + child->lb : model->lb;
            model->ub = replaces || at + child->ub > model->ub ? at + child->ub : model->ub;
        }
        model->has_markers |= child->has_markers;
        model->has_overflowed |= model->count + child->count > MOST_ENTRIES;
        for (int e = 0; e < child->count && !model->has_overflowed; e++) {
            model->entries[model->count++] = (struct entry){at + child->entries[e].offset, child->entries[e].size};
            model->size += child->entries[e].size;
        }
    }
}

static inline void set_bounds(struct model *model, long lb, long extent)
{
    model->has_markers = true;
    model->lb = lb;
    model->ub = lb + extent;
}

static inline struct model leaf_model(void)
{
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT};
    static const struct entry entries[][2] = {{{0, 1}}, {{0, 2}},         {{0, 4}},
                                              {{0, 8}}, {{0, 2}, {4, 4}}, {{0, 8}, {8, 4}}};
    static const int extents[] = {1, 2, 4, 8, 8, 16};
    int which = between(0, LENGTH(types) - 1);
    struct model model = empty_model();
    MPI_Type_dup(types[which], &model.type);
    memcpy(model.entries, entries[which], sizeof entries[which]);
    model.count = entries[which][1].size ? 2 : 1;
    model.size = entries[which][0].size + entries[which][1].size;
    model.ub = extents[which];
    return model;
}

static inline int random_count(void)
{
    return between(0, 4) ? between(between(0, 5) > 0, 4) : between(5, MOST_BLOCKS);
}

static inline void make_vector(struct model *model, const struct model *child)
{
    int count = random_count(), length = between(0, 30) ? random_count() : 300,
        stride = between(0, 3) ? between(-9, between(0, 3) ? 40 : 1500) : length;
    bool in_bytes = between(0, 1);
    for (int i = 0; i < count; i++)
        add_block(model, child, (long)i * stride * (in_bytes ? 1 : extent_of(child)), length);
    if (in_bytes)
        MPI_Type_create_hvector(count, length, stride, child->type, &model->type);
    else
        MPI_Type_vector(count, length, stride, child->type, &model->type);
}

static inline void make_indexed(struct model *model, const struct model *child)
{
    int count = random_count(), lengths[MOST_BLOCKS], at[MOST_BLOCKS], length = random_count(), gap = between(-1, 2);
    MPI_Aint addresses[MOST_BLOCKS];
    bool in_bytes = between(0, 1), is_uniform = between(0, 1);
    for (int i = 0; i < count; i++) {
        lengths[i] = is_uniform ? length : random_count();
        addresses[i] = at[i] = gap < 0 || i == 0 ? between(-50, 50) : at[i - 1] + lengths[i - 1] + gap;
        add_block(model, child, at[i] * (in_bytes ? 1 : extent_of(child)), lengths[i]);
    }
    if (is_uniform && in_bytes)
        MPI_Type_create_hindexed_block(count, length, addresses, child->type, &model->type);
    else if (is_uniform)
        MPI_Type_create_indexed_block(count, length, at, child->type, &model->type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, addresses, child->type, &model->type);
    else
        MPI_Type_indexed(count, lengths, at, child->type, &model->type);
}

/* Both sorts of array take, in memory order, the elements whose every coordinate is owned. */
static inline void make_array(struct model *model, const struct model *child)
{
    int ndims = between(1, 3), sizes[3], parts[3], starts[3], distributions[3], arguments[3], grid[3];
    int order = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, total = 1, processes = 1, process = 0;
    bool is_distributed = between(0, 1), is_owned[3][9];
    for (int d = 0; d < ndims; d++) {
        total *= sizes[d] = between(1, 9);
        parts[d] = between(1, sizes[d]);
        starts[d] = between(0, sizes[d] - parts[d]);
        processes *= grid[d] = between(1, 3);
        int coordinate = between(0, grid[d] - 1), block = between(1, 3);
        process = process * grid[d] + coordinate;
        distributions[d] = between(0, 1) ? MPI_DISTRIBUTE_CYCLIC
                           : grid[d] > 1 ? MPI_DISTRIBUTE_BLOCK
                                         : MPI_DISTRIBUTE_NONE;
        arguments[d] = distributions[d] == MPI_DISTRIBUTE_CYCLIC ? block : MPI_DISTRIBUTE_DFLT_DARG;
        if (distributions[d] != MPI_DISTRIBUTE_CYCLIC)
            block = (sizes[d] + grid[d] - 1) / grid[d];
        for (int i = 0; i < sizes[d]; i++)
            is_owned[d][i] =
                is_distributed ? i / block % grid[d] == coordinate : i >= starts[d] && i < starts[d] + parts[d];
    }
    for (int index = 0; index < total; index++) {
        bool takes = true;
        for (int i = 0, rest = index; i < ndims; i++) {
            int d = order == MPI_ORDER_C ? ndims - 1 - i : i;
            takes &= is_owned[d][rest % sizes[d]];
            rest /= sizes[d];
        }
        add_block(model, child, index * extent_of(child), takes);
    }
    set_bounds(model, 0, total * extent_of(child));
    if (is_distributed)
        MPI_Type_create_darray(processes, process, ndims, sizes, distributions, arguments, grid, order, child->type,
                               &model->type);
    else
        MPI_Type_create_subarray(ndims, sizes, parts, starts, order, child->type, &model->type);
}

static inline struct model random_model(int depth);

static inline void make_struct(struct model *model, int depth)
{
    int count = between(0, 4), lengths[4], alignment = 1;
    MPI_Aint addresses[4];
    MPI_Datatype types[4];
    struct model children[4];
    for (int i = 0; i < count; i++) {
        children[i] = random_model(between(0, depth));
        types[i] = children[i].type;
        addresses[i] = between(0, 1) ? model->ub : between(-100, 100);
        add_block(model, &children[i], addresses[i], lengths[i] = random_count());
    }
    for (int e = 0; e < model->count; e++)
        alignment = model->entries[e].size > alignment ? model->entries[e].size : alignment;
    while (!model->has_markers && extent_of(model) % alignment)
        model->ub++;
    MPI_Type_create_struct(count, lengths, addresses, types, &model->type);
    for (int i = 0; i < count; i++)
        free_model(&children[i]);
}

static inline struct model random_model(int depth)
{
    if (depth == 0)
        return leaf_model();
    struct model model = empty_model(), child = random_model(depth - 1);
    int sort = between(0, 8), number = random_count();
    if (sort == 0) {
        add_block(&model, &child, 0, number);
        MPI_Type_contiguous(number, child.type, &model.type);
    } else if (sort == 1) {
        add_block(&model, &child, 0, 1);
        set_bounds(&model, between(-8, 8), between(0, 1) ? between(-16, 64) : child.size);
        MPI_Type_create_resized(child.type, model.lb, extent_of(&model), &model.type);
    } else if (sort <= 3) {
        make_vector(&model, &child);
    } else if (sort <= 5) {
        make_indexed(&model, &child);
    } else if (sort == 6) {
        make_array(&model, &child);
    } else {
        make_struct(&model, depth - 1);
    }
    if (model.has_overflowed || labs(extent_of(&model)) > 200000) {
        free_model(&model);
        return child;
    }
    free_model(&child);
    return model;
}

/* Some elements of a random type, in memory. */
struct sample {
    struct model model;
    int count;
    long bytes, span, origin; /* the buffer starts `origin` bytes into `span` bytes of memory */
    long *places;             /* of each packed byte, in that memory */
    bool overlaps;
};

static inline struct sample random_sample(void)
{
    struct sample sample = {random_model(between(1, 4))};
    const struct model *model = &sample.model;
    MPI_Type_commit(&sample.model.type);
    sample.count = model->count < 100 && labs(extent_of(model)) < 2000 ? between(1, 150) : between(1, 3);
    sample.places = calloc(sample.count * model->size + 1, sizeof *sample.places);
    long lowest = 0, highest = 0;
    for (int i = 0; i < sample.count; i++) {
        for (int e = 0; e < model->count; e++) {
            for (int byte = 0; byte < model->entries[e].size; byte++) {
                long place = sample.places[sample.bytes++] = i * extent_of(model) + model->entries[e].offset + byte;
                lowest = place < lowest ? place : lowest;
                highest = place > highest ? place : highest;
            }
        }
    }
    sample.origin = -lowest;
    sample.span = highest - lowest + 1;
    bool *is_taken = calloc(sample.span, 1);
    for (long at = 0; at < sample.bytes; at++) {
        sample.overlaps |= is_taken[sample.places[at] += sample.origin];
        is_taken[sample.places[at]] = true;
    }
    free(is_taken);
    return sample;
}

static inline void free_sample(struct sample *sample)
{
    free_model(&sample->model);
    free(sample->places);
}

static inline void check_packed(const struct sample *sample, const unsigned char *memory, const unsigned char *packed)
{
    for (long at = 0; at < sample->bytes; at++)
        CHECK(packed[at] == memory[sample->places[at]]);
}

/* Also checks that the gaps are still zero, and clears the rest. */
static inline void check_unpacked(const struct sample *sample, unsigned char *memory, const unsigned char *packed)
{
    check_packed(sample, memory, packed);
    for (long at = 0; at < sample->bytes; at++)
        memory[sample->places[at]] = 0;
    CHECK(memory[0] == 0 && memcmp(memory, memory + 1, sample->span - 1) == 0);
}
