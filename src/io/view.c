#include "io/view.h"

static bool step_is_ordered(const struct plan_step *step, struct span *hull);

static bool body_is_ordered(const struct plan_body *body, struct span *hull)
{
    for (int64_t i = 0; i < body->count; i++) {
        struct span part;
        if (body->kind != BODY_STEPS)
            part = (struct span){body_offset(body, i),
                                 body_offset(body, i) + body_start(body, i + 1) - body_start(body, i)};
        else if (!step_is_ordered(&body->steps[i], &part))
            return false;
        if (i > 0 && part.start < hull->end)
            return false;
        *hull = (struct span){i > 0 ? hull->start : part.start, part.end};
    }
    return true;
}

static bool step_is_ordered(const struct plan_step *step, struct span *hull)
{
    struct span one = {0, step->size};
    if ((step->body && !body_is_ordered(step->body, &one)) || (step->count > 1 && step->stride < span_length(one)))
        return false;
    *hull = (struct span){step->offset + one.start, step->offset + (step->count - 1) * step->stride + one.end};
    return true;
}

bool layout_is_ordered(const struct type *layout)
{
    return layout->size == 0 || step_is_ordered(&layout->plan.element, &(struct span){0});
}

int view_runs(const struct view *view, struct span positions, struct run *runs, int capacity)
{
    struct cursor cursor = view_cursor(view, positions.start, NULL, 0);
    int count = cursor_runs(&cursor, span_length(positions), runs, capacity);
    for (int i = 0; i < count; i++)
        runs[i].offset += (intptr_t)cursor.base;
    return count;
}

int64_t view_offset(const struct view *view, int64_t position)
{
    struct run run = {view->displacement};
    if (view->layout->size > 0)
        view_runs(view, (struct span){position, position + 1}, &run, 1);
    return run.offset;
}

bool view_reaches(const struct view *view, int64_t end)
{
    const struct type *layout = view->layout;
    __int128 copies = layout->size > 0 ? end / layout->size : 0;
    return end < INT64_MAX &&
           copies * layout->extent + view->displacement + layout->true_lb + layout->true_extent <= INT64_MAX;
}

bool view_is_ordered_in(const struct view *view, struct span positions)
{
    const struct type *layout = view->layout;
    bool is_one_copy = positions.start / layout->size == (positions.end - 1) / layout->size;
    return view->is_ordered && (is_one_copy || layout->extent >= layout->true_extent);
}

struct span view_hull(const struct view *view, struct span positions)
{
    if (view_is_ordered_in(view, positions))
        return (struct span){view_offset(view, positions.start), view_offset(view, positions.end - 1) + 1};
    const struct type *layout = view->layout;
    int64_t origin = view->displacement + layout->true_lb;
    return (struct span){origin + positions.start / layout->size * layout->extent,
                         origin + (positions.end - 1) / layout->size * layout->extent + layout->true_extent};
}

int64_t view_seek(const struct view *view, struct span positions, int64_t offset)
{
    while (positions.start < positions.end) {
        int64_t middle = positions.start + span_length(positions) / 2;
        if (view_offset(view, middle) < offset)
            positions.start = middle + 1;
        else
            positions.end = middle;
    }
    return positions.start;
}
