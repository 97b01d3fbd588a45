#include "type/cursor.h"

int cursor_runs(struct cursor *cursor, int64_t bytes, struct run *runs, int capacity)
{
    if (bytes <= 0 || capacity <= 0)
        return 0;
    if (!cursor->type) {
        runs[0] = (struct run){cursor->position, bytes};
        cursor->position += bytes;
        return 1;
    }
    struct run_list list = {.runs = runs, .capacity = capacity};
    step_list_runs(&cursor->type->plan.stream, 0, cursor->position, bytes, &list);
    cursor->position += list.bytes;
    return list.count;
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
        _Alignas(CACHE_LINE) char staging[8 * KIB];
        for (int64_t piece; bytes > 0; bytes -= piece) {
            piece = min64(bytes, sizeof staging);
            cursor_pack(from, staging, piece);
            cursor_unpack(to, staging, piece);
        }
    }
}
