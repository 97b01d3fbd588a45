#include "rma/access.h"

#include "shm/cross_memory.h"

enum { STAGE_SIZE = 8192, TRANSIT_SIZE = 65536, RUNS_PER_CALL = 256, MOST_SHORT_RUNS = 4096, LONG_RUN = 1024 };

bool access_span(const struct access *access, int64_t *start, int64_t *end)
{
    const struct type *type = access->type;
    *start = *end = access->offset;
    if (!type)
        return !__builtin_add_overflow(*start, access->bytes, end);
    int64_t reach;
    return !__builtin_mul_overflow(access->count - 1, type->extent, &reach) &&
           !__builtin_add_overflow(*start, type->true_lb, start) &&
           !__builtin_add_overflow(*start, type->true_extent, end) &&
           !__builtin_add_overflow(*start, min64(reach, 0), start) &&
           !__builtin_add_overflow(*end, max64(reach, 0), end);
}

static bool suits_kernel(const struct cursor *cursor, const struct type *element)
{
    return !cursor->type && element->is_dense && ((uintptr_t)cursor_address(cursor) & (element->alignment - 1)) == 0;
}

/* Lays both sides out as the kernels expect them: aligned, in order, and with a pair's padding. */
static NOINLINE void reduce_in_stages(struct access *access, struct cursor *target, int64_t bytes)
{
    _Alignas(CACHE_LINE) char operands[STAGE_SIZE], values[STAGE_SIZE];
    struct type *element = access->element, *layout = element->is_dense ? NULL : element;
    for (int64_t piece; bytes > 0; bytes -= piece) {
        piece = min64(bytes, STAGE_SIZE / element->extent * element->size);
        struct cursor old = *target;
        cursor_copy(&(struct cursor){operands, layout, 0}, &access->operand, piece);
        cursor_copy(&(struct cursor){values, layout, 0}, &old, piece);
        op_apply(&(struct op){.code = access->code}, operands, values, values, piece / element->size, element);
        cursor_copy(target, &(struct cursor){values, layout, 0}, piece);
    }
}

static void reduce(struct access *access, struct cursor *target, int64_t bytes)
{
    struct type *element = access->element;
    if (!suits_kernel(target, element) || !suits_kernel(&access->operand, element)) {
        reduce_in_stages(access, target, bytes);
        return;
    }
    char *values = cursor_address(target);
    op_apply(&(struct op){.code = access->code}, cursor_address(&access->operand), values, values,
             bytes / element->size, element);
    access->operand.position += bytes;
    target->position += bytes;
}

static bool finds_expected(const struct access *access, const char *value)
{
    return memcmp(value, cursor_address(&access->operand) + access->bytes, access->bytes) == 0;
}

void access_apply(struct access *access, struct cursor *target, int64_t bytes)
{
    if (action_fetches(access->action)) {
        struct cursor old = *target;
        cursor_copy(&access->result, &old, bytes);
    }
    if (access->action >= ACTION_ATOMIC_GET) {
        target->position += bytes;
    } else if (access->action == ACTION_COMPARE_AND_SWAP) {
        if (finds_expected(access, cursor_address(target)))
            cursor_copy(target, &access->operand, bytes);
    } else if (access->code == OP_REPLACE) {
        cursor_copy(target, &access->operand, bytes);
    } else {
        reduce(access, target, bytes);
    }
}

bool access_is_coarse(const struct access *access)
{
    struct cursor target = access_target(access, 0);
    struct run runs[RUNS_PER_CALL];
    for (int64_t count = 0; access->type && target.position < access->bytes;) {
        count += cursor_runs(&target, access->bytes - target.position, runs, RUNS_PER_CALL);
        if (count > MOST_SHORT_RUNS + target.position / LONG_RUN)
            return false;
    }
    return true;
}

static bool copy_across(struct channel *channel, bool writes, char *here, struct cursor there, int64_t bytes)
{
    for (int64_t end = there.position + bytes; there.position < end;) {
        struct run runs[RUNS_PER_CALL];
        struct iovec places[RUNS_PER_CALL];
        int64_t start = there.position;
        int count = cursor_runs(&there, min64(end - start, CROSS_MEMORY_LIMIT), runs, RUNS_PER_CALL);
        for (int i = 0; i < count; i++)
            places[i] = (struct iovec){(void *)((uintptr_t)there.base + runs[i].offset), runs[i].length};
        if (!cross_memory_copy(channel, writes, (struct iovec){here, there.position - start}, places, count))
            return false;
        here += there.position - start;
    }
    return true;
}

bool access_apply_across(struct access access, struct channel *channel, uintptr_t origin)
{
    static _Alignas(CACHE_LINE) char transit[TRANSIT_SIZE]; /* the lock is held throughout */
    struct cursor there = access_target(&access, origin);
    bool reads = action_fetches(access.action) || access.code != OP_REPLACE;
    bool writes = access.action < ACTION_ATOMIC_GET;
    struct cursor *only = reads && writes ? NULL : reads ? &access.result : &access.operand;
    if (only && !only->type)
        return copy_across(channel, writes, cursor_address(only), there, access.bytes);
    for (int64_t piece; there.position < access.bytes; there.position += piece) {
        piece = min64(access.bytes - there.position, TRANSIT_SIZE / access.element->size * access.element->size);
        if (reads && !copy_across(channel, false, transit, there, piece))
            return false;
        /* Writing the old value back could undo a store that came in between. */
        if (access.action == ACTION_COMPARE_AND_SWAP)
            writes = finds_expected(&access, transit);
        access_apply(&access, &(struct cursor){.base = transit}, piece);
        if (writes && !copy_across(channel, true, transit, there, piece))
            return false;
    }
    return true;
}
