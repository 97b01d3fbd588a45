#include "type/cursor.h"

/* The run that starts at `position`. Of the predefined types, only value-index pairs have gaps. */
static struct run run_at(const struct type *type, int64_t position)
{
    int64_t start = position / type->size * type->extent, within = position % type->size;
    if (within < type->value_size)
        return (struct run){start + within, type->value_size - within};
    return (struct run){start + type->index_offset + within - type->value_size, type->size - within};
}

int cursor_runs(struct cursor *cursor, int64_t bytes, struct run *runs, int capacity)
{
    int count = 0;
    for (; bytes > 0 && count < capacity; count++) {
        struct run run = cursor->type ? run_at(cursor->type, cursor->position) : (struct run){cursor->position, bytes};
        runs[count] = (struct run){run.offset, min64(run.length, bytes)};
        cursor->position += runs[count].length;
        bytes -= runs[count].length;
    }
    return count;
}

void type_gather(struct type *type, const char *base, int64_t position, void *packed, int64_t bytes)
{
    struct cursor at = {(char *)base, type, position};
    struct run run;
    for (int64_t done = 0; cursor_runs(&at, bytes - done, &run, 1); done += run.length)
        copy_bytes((char *)packed + done, at.base + run.offset, run.length);
}

void type_scatter(struct type *type, char *base, int64_t position, const void *packed, int64_t bytes)
{
    struct cursor at = {(char *)base, type, position};
    struct run run;
    for (int64_t done = 0; cursor_runs(&at, bytes - done, &run, 1); done += run.length)
        copy_bytes(at.base + run.offset, (const char *)packed + done, run.length);
}

void cursor_copy(struct cursor *to, struct cursor *from, int64_t bytes)
{
    if (!from->type) {
        cursor_unpack(to, cursor_address(from), bytes);
        from->position += bytes;
    } else if (!to->type) {
        cursor_pack(from, cursor_address(to), bytes);
        to->position += bytes;
    } else {
        char staging[8 * KIB];
        for (int64_t piece; bytes > 0; bytes -= piece) {
            piece = min64(bytes, sizeof staging);
            cursor_pack(from, staging, piece);
            cursor_unpack(to, staging, piece);
        }
    }
}
