/* Packs and unpacks any stretch of a plan. Only the two ends are taken apart; what lies between goes to kernels. */
#include "base/ordering.h"
#include "type/copy.h"
#include "type/cursor.h"

enum {
    MOST_COLUMNS = 64,
    TILE_BYTES = 4096, /* of memory, which stays in the first-level cache while each column is copied */
    FEWEST_ROWS = 8,
    MOST_ROWS = 128,
    FAR_STRIDE = 1024,
    /* Packed data is often in another core's cache, and small moves would fetch its first lines one at a time. */
    PREFETCHED_BYTES = 1024,
    PREFETCHED_WHOLE = 8192,
};

static void walk_step(enum direction direction, const struct plan_step *step, uintptr_t memory, int64_t position,
                      char *packed, int64_t bytes);

static void copy_run(enum direction direction, uintptr_t memory, char *packed, int64_t bytes)
{
    if (direction == WARM)
        copy_kernels[WARM].strided(memory, packed, bytes, &(struct axis){1}, &(struct axis){1});
    else
        copy_bytes(direction == GATHER ? packed : (char *)memory, direction == GATHER ? (char *)memory : packed, bytes);
}

/* Like things in memory: `stride` apart, or else at `offsets`. They pack to `size` bytes each. */
struct rows {
    uintptr_t memory;
    const int32_t *offsets;
    int64_t stride, size, count;
};

static void copy_rows(enum direction direction, const struct plan_body *body, const struct rows *rows, char *packed);

/* Copies `bytes` at `offset` in each of some rows. */
static void copy_column(enum direction direction, const struct rows *rows, int64_t first, int64_t count, int64_t offset,
                        char *packed, int64_t bytes)
{
    const struct copy_kernels *kernels = &copy_kernels[direction];
    packed += first * rows->size;
    if (rows->offsets)
        kernels->indexed(rows->memory + offset, rows->offsets + first, packed, rows->size, bytes, count);
    else
        kernels->strided(rows->memory + offset + first * rows->stride, packed, bytes,
                         &(struct axis){count, rows->stride, rows->size}, &(struct axis){1});
}

/* Structs go member by member, so that each inner loop moves blocks of one size. */
static void copy_structs(enum direction direction, const struct plan_body *body, const struct rows *rows, char *packed)
{
    int64_t tile = clamp64(TILE_BYTES / max64(llabs(rows->stride), rows->size), FEWEST_ROWS, MOST_ROWS);
    for (int64_t first = 0; first < rows->count; first += tile) {
        for (int64_t part = 0; part < body->count; part++) {
            int64_t start = body_start(body, part);
            copy_column(direction, rows, first, min64(tile, rows->count - first), body_offset(body, part),
                        packed + start, body_start(body, part + 1) - start);
        }
    }
}

/* Whether each row is evenly spaced blocks, as on the face of a box. */
static bool is_grid(const struct plan_body *body, const struct rows *rows)
{
    return body->kind == BODY_STEPS && body->count == 1 && !body->steps->body && !rows->offsets;
}

/* Where neighbouring rows share cache lines and a row's own blocks do not, as the columns of a matrix do, a few rows go
 * side by side. */
static void copy_grid(enum direction direction, const struct plan_step *row, const struct rows *rows, char *packed)
{
    struct axis along = {row->count, row->stride, row->size}, across = {rows->count, rows->stride, rows->size};
    uintptr_t memory = rows->memory + row->offset;
    if (llabs(row->stride) < FAR_STRIDE || llabs(rows->stride) >= CACHE_LINE || rows->count < FEWEST_ROWS / 2) {
        copy_kernels[direction].strided(memory, packed, row->size, &along, &across);
        return;
    }
    for (int64_t first = 0; first < rows->count; first += FEWEST_ROWS) {
        across.count = min64(FEWEST_ROWS, rows->count - first);
        copy_kernels[direction].strided(memory + first * rows->stride, packed + first * rows->size, row->size, &across,
                                        &along);
    }
}

static void copy_parts(enum direction direction, const struct plan_body *body, uintptr_t memory, int64_t first,
                       int64_t count, char *packed)
{
    if (body->kind == BODY_BLOCKS) {
        copy_rows(direction, body->block,
                  &(struct rows){memory, body->block_offsets + first, 0, body->block_size, count}, packed);
    } else if (body->kind == BODY_RUNS) {
        copy_kernels[direction].ragged(memory, body->run_offsets + first, body->starts + first, packed, count);
    } else {
        for (const struct plan_step *step = body->steps + first; count > 0; count--, step++) {
            copy_rows(direction, step->body,
                      &(struct rows){memory + step->offset, NULL, step->stride, step->size, step->count}, packed);
            packed += step->count * step->size;
        }
    }
}

static void copy_rows(enum direction direction, const struct plan_body *body, const struct rows *rows, char *packed)
{
    if (!body) {
        copy_column(direction, rows, 0, rows->count, 0, packed, rows->size);
    } else if (body_is_flat(body) && body->count <= min64(rows->count, MOST_COLUMNS)) {
        copy_structs(direction, body, rows, packed);
    } else if (is_grid(body, rows)) {
        copy_grid(direction, body->steps, rows, packed);
    } else {
        for (int64_t i = 0; i < rows->count; i++)
            copy_parts(direction, body, rows->memory + (rows->offsets ? rows->offsets[i] : i * rows->stride), 0,
                       body->count, packed + i * rows->size);
    }
}

static void walk_body(enum direction direction, const struct plan_body *body, uintptr_t memory, int64_t position,
                      char *packed, int64_t bytes)
{
    int64_t part = body_find(body, position), end = position + bytes;
    while (position < end) {
        int64_t within = position - body_start(body, part), next = part + 1, piece;
        if (within > 0 || body_start(body, next) > end) {
            struct plan_step step = body_part(body, part);
            piece = min64(body_start(body, next), end) - position;
            walk_step(direction, &step, memory, within, packed, piece);
        } else {
            next = end == body_start(body, body->count) ? body->count : body_find(body, end);
            piece = body_start(body, next) - position;
            copy_parts(direction, body, memory, part, next - part, packed);
        }
        part = next;
        position += piece;
        packed += piece;
    }
}

static void walk_step(enum direction direction, const struct plan_step *step, uintptr_t memory, int64_t position,
                      char *packed, int64_t bytes)
{
    int64_t within = position % step->size;
    memory += step->offset + position / step->size * step->stride;
    while (bytes > 0) {
        int64_t repeats = 1, piece = min64(step->size - within, bytes);
        if (piece == step->size) {
            repeats = bytes / step->size;
            piece = repeats * step->size;
            copy_rows(direction, step->body, &(struct rows){memory, NULL, step->stride, step->size, repeats}, packed);
        } else if (step->body) {
            walk_body(direction, step->body, memory, within, packed, piece);
        } else {
            copy_run(direction, memory + within, packed, piece);
        }
        memory += (uintptr_t)repeats * step->stride;
        packed += piece;
        bytes -= piece;
        within = 0;
    }
}

/* The commonest stretch is one whole element, which needs no seeking. */
ALWAYS_INLINE void walk_type(enum direction direction, const struct type *type, uintptr_t memory, int64_t position,
                             char *packed, int64_t bytes)
{
    const struct plan_step *step = &type->plan.element;
    if (position != 0 || bytes != type->size)
        walk_step(direction, position + bytes <= type->size ? step : &type->plan.stream, memory, position, packed,
                  bytes);
    else if (step->count == 1 && step->body)
        copy_parts(direction, step->body, memory + step->offset, 0, step->body->count, packed);
    else if (bytes > 0)
        copy_rows(direction, step->body,
                  &(struct rows){memory + step->offset, NULL, step->stride, step->size, step->count}, packed);
}

void type_gather(struct type *type, const char *base, int64_t position, void *packed, int64_t bytes)
{
    for (int64_t at = 0; at < min64(bytes, PREFETCHED_BYTES); at += CACHE_LINE)
        prefetch_for_writing((char *)packed + at);
    walk_type(GATHER, type, (uintptr_t)base, position, packed, bytes);
}

struct scatter {
    const struct type *type;
    char *base, *packed;
    int64_t position;
};

static void scatter_stretch(void *context, bool is_paced, int64_t offset, int64_t bytes)
{
    const struct scatter *scatter = context;
    walk_type(is_paced ? SCATTER_PACED : SCATTER, scatter->type, (uintptr_t)scatter->base, scatter->position + offset,
              scatter->packed + offset, bytes);
}

void type_scatter(struct type *type, char *base, int64_t position, const void *packed, int64_t bytes)
{
    /* Among the pieces of a longer message, a wait for all the lines costs more than it saves. */
    bool is_short =
        position == 0 && bytes <= PREFETCHED_WHOLE && !plan_is_sparse(&type->plan) && bytes % max64(type->size, 1) == 0;
    for (int64_t at = 0; at < (is_short ? bytes : min64(bytes, PREFETCHED_BYTES)); at += CACHE_LINE)
        __builtin_prefetch((const char *)packed + at);
    if (unlikely(type->plan.may_pace) && bytes >= FEWEST_PACED_BYTES)
        pacing_run(&type->plan.pacing, scatter_stretch, &(struct scatter){type, base, (char *)packed, position}, bytes);
    else
        walk_type(SCATTER, type, (uintptr_t)base, position, (char *)packed, bytes);
}

void type_warm(struct type *type, char *base, int64_t position, int64_t bytes)
{
    char unused[MOST_WARMED_BYTES];
    walk_type(WARM, type, (uintptr_t)base, position, unused, bytes);
}
