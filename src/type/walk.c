/* Packs and unpacks any stretch of a plan. Only the two ends are taken apart; what lies between goes to kernels. */
#include "type/copy.h"
#include "type/cursor.h"

enum {
    MOST_COLUMNS = 64,
    TILE_BYTES = 4096, /* of memory, which stays in the first-level cache while each column is copied */
    FEWEST_ROWS = 8,
};

static void walk_step(enum direction direction, const struct plan_step *step, uintptr_t memory, int64_t position,
                      char *packed, int64_t bytes);

static void copy_run(enum direction direction, uintptr_t memory, char *packed, int64_t bytes)
{
    copy_bytes(direction == GATHER ? packed : (char *)memory, direction == GATHER ? (char *)memory : packed, bytes);
}

static void copy_parts(enum direction direction, const struct plan_body *body, uintptr_t memory, int64_t first,
                       int64_t count, char *packed)
{
    if (body->kind == BODY_BLOCKS)
        copy_kernels[direction].indexed(memory, body->block_offsets + first, packed, body->block_size, count);
    else
        copy_kernels[direction].ragged(memory, body->run_offsets + first, body->starts + first, packed, count);
}

static void walk_body(enum direction direction, const struct plan_body *body, uintptr_t memory, int64_t position,
                      char *packed, int64_t bytes)
{
    int64_t part = body_find(body, position), end = position + bytes;
    while (position < end) {
        int64_t within = position - body_start(body, part), piece = min64(body_start(body, part + 1), end) - position;
        int64_t next = part + 1;
        if (body->kind == BODY_STEPS) {
            walk_step(direction, &body->steps[part], memory, within, packed, piece);
        } else if (within > 0 || position + piece == end) {
            copy_run(direction, memory + body_offset(body, part) + within, packed, piece);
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

/* An array of structs goes member by member, so that each inner loop moves blocks of one size. */
static void copy_columns(enum direction direction, const struct plan_step *step, uintptr_t memory, char *packed,
                         int64_t count)
{
    const struct plan_body *body = step->body;
    int64_t tile = max64(TILE_BYTES / max64(llabs(step->stride), step->size), FEWEST_ROWS);
    for (int64_t rows; count > 0; count -= rows, memory += rows * step->stride, packed += rows * step->size) {
        rows = min64(count, tile);
        for (int64_t part = 0; part < body->count; part++) {
            int64_t start = body_start(body, part);
            copy_kernels[direction].strided(memory + body_offset(body, part), step->stride, packed + start, step->size,
                                            body_start(body, part + 1) - start, rows);
        }
    }
}

/* Copies whole repeats. */
static void copy_repeats(enum direction direction, const struct plan_step *step, uintptr_t memory, char *packed,
                         int64_t count)
{
    const struct plan_body *body = step->body;
    if (!body) {
        copy_kernels[direction].strided(memory, step->stride, packed, step->size, step->size, count);
    } else if (body->kind != BODY_STEPS && body->count <= min64(count, MOST_COLUMNS)) {
        copy_columns(direction, step, memory, packed, count);
    } else {
        for (; count > 0; count--, memory += step->stride, packed += step->size) {
            if (body->kind != BODY_STEPS)
                copy_parts(direction, body, memory, 0, body->count, packed);
            for (int64_t part = 0; body->kind == BODY_STEPS && part < body->count; part++) {
                const struct plan_step *inner = &body->steps[part];
                copy_repeats(direction, inner, memory + inner->offset, packed + body->starts[part], inner->count);
            }
        }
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
            copy_repeats(direction, step, memory, packed, repeats);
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

void type_gather(struct type *type, const char *base, int64_t position, void *packed, int64_t bytes)
{
    walk_step(GATHER, &type->plan.stream, (uintptr_t)base, position, packed, bytes);
}

void type_scatter(struct type *type, char *base, int64_t position, const void *packed, int64_t bytes)
{
    walk_step(SCATTER, &type->plan.stream, (uintptr_t)base, position, (char *)packed, bytes);
}
