/* A plan says where a committed type's bytes lie, in packing order. It knows nothing of what they mean. */
#pragma once
#include "base/compiler.h"
#include "type/pacing.h"

struct type;

/* `count` repeats, `stride` apart, of something that packs to `size` bytes. */
struct plan_step {
    int64_t offset, count, stride, size;
    const struct plan_body *body; /* NULL where what repeats is one run of bytes */
};

enum body_kind {
    BODY_BLOCKS, /* alike but for their offsets */
    BODY_RUNS,
    BODY_STEPS,
};

/* Parts that follow each other. None is empty, and offsets are from the step that uses the body. */
struct plan_body {
    struct plan_body *next_owned;
    enum body_kind kind;
    int64_t count;
    int64_t run_count; /* before any merging across parts */
    int64_t block_size;
    const struct plan_body *block; /* of BODY_BLOCKS: what each holds, or NULL for one run */
    int64_t *starts;               /* but for BODY_BLOCKS: where each part, and then the end, lies in the packed form */
    union {
        int32_t *block_offsets;
        int64_t *run_offsets;
        struct plan_step *steps;
    };
};

struct type_plan {
    struct plan_step stream;  /* as many elements as can be counted */
    struct plan_step element; /* one */
    struct plan_body *owned;  /* other bodies belong to the types that this one is made of */
    int bytes_per_line;       /* about how much is packed for each cache line that is touched */
    bool is_compiled;
    bool may_pace;
    struct pacing pacing;
};

/* Whether copying takes its time in the user's buffer, and little in the packed form. */
static inline bool plan_is_sparse(const struct type_plan *plan)
{
    return plan->bytes_per_line < CACHE_LINE / 4;
}

/* Also sets is_contiguous and is_dense. Returns false when memory has run out. */
bool plan_compile(struct type *type);
void plan_clear(struct type_plan *plan);

/* The part that holds a byte of the body's packed form. */
static inline int64_t body_find(const struct plan_body *body, int64_t position)
{
    if (position == 0)
        return 0;
    if (body->kind == BODY_BLOCKS)
        return position / body->block_size;
    int64_t low = 0;
    for (int64_t span = body->count; span > 1; span -= span / 2)
        low += body->starts[low + span / 2] <= position ? span / 2 : 0;
    return low;
}

static inline int64_t body_start(const struct plan_body *body, int64_t part)
{
    return body->kind == BODY_BLOCKS ? part * body->block_size : body->starts[part];
}

/* Not for BODY_STEPS. */
static inline int64_t body_offset(const struct plan_body *body, int64_t part)
{
    return body->kind == BODY_BLOCKS ? body->block_offsets[part] : body->run_offsets[part];
}

static inline struct plan_step body_part(const struct plan_body *body, int64_t part)
{
    if (body->kind == BODY_STEPS)
        return body->steps[part];
    return (struct plan_step){body_offset(body, part), 1, 0, body_start(body, part + 1) - body_start(body, part),
                              body->block};
}

/* Whether every part is one run. */
static inline bool body_is_flat(const struct plan_body *body)
{
    return body->kind != BODY_STEPS && !body->block;
}

/* A stretch of memory. */
struct run {
    int64_t offset, length;
};

struct run_list {
    struct run *runs;
    int count, capacity;
    int64_t bytes;
};

/* Adds the runs that hold `bytes` of the step's packed form from `position`. Returns false if the list fills first. */
bool step_list_runs(const struct plan_step *step, int64_t origin, int64_t position, int64_t bytes,
                    struct run_list *list);
