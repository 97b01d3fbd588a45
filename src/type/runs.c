/* Lists the runs of a plan. */
#include "type/plan.h"

ALWAYS_INLINE bool add_run(struct run_list *list, int64_t offset, int64_t length)
{
    struct run *end = list->runs + list->count;
    if (list->count > 0 && end[-1].offset + end[-1].length == offset) {
        end[-1].length += length;
    } else if (list->count < list->capacity) {
        *end = (struct run){offset, length};
        list->count++;
    } else {
        return false;
    }
    list->bytes += length;
    return true;
}

static bool list_body(const struct plan_body *body, int64_t origin, int64_t position, int64_t bytes,
                      struct run_list *list)
{
    for (int64_t part = body_find(body, position), end = position + bytes, piece; position < end; part++) {
        int64_t within = position - body_start(body, part);
        piece = min64(body_start(body, part + 1), end) - position;
        struct plan_step step = body_part(body, part);
        if (body_is_flat(body) ? !add_run(list, origin + step.offset + within, piece)
                               : !step_list_runs(&step, origin, within, piece, list))
            return false;
        position += piece;
    }
    return true;
}

bool step_list_runs(const struct plan_step *step, int64_t origin, int64_t position, int64_t bytes,
                    struct run_list *list)
{
    const struct plan_step at = *step;
    for (int64_t repeat = position / at.size, within = position % at.size; bytes > 0; repeat++, within = 0) {
        int64_t piece = min64(at.size - within, bytes), offset = origin + at.offset + repeat * at.stride;
        if (at.body ? !list_body(at.body, offset, within, piece, list) : !add_run(list, offset + within, piece))
            return false;
        bytes -= piece;
    }
    return true;
}
