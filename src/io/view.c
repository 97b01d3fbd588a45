#include "io/view.h"

/* What a series of runs looks like from outside. */
struct outline {
    int64_t first_start;
    struct span last;
    enum order order;
};

static struct outline joined(struct outline front, struct outline back)
{
    enum order seam = back.first_start < front.last.start ? ORDER_BACKWARD
                      : back.first_start < front.last.end ? ORDER_OVERLAPPING
                                                          : ORDER_FORWARD;
    return (struct outline){front.first_start, back.last, max64(seam, max64(front.order, back.order))};
}

static struct outline shifted(struct outline outline, int64_t by)
{
    return (struct outline){outline.first_start + by, {outline.last.start + by, outline.last.end + by}, outline.order};
}

static struct outline run_outline(int64_t offset, int64_t length)
{
    return (struct outline){offset, {offset, offset + length}, ORDER_FORWARD};
}

static struct outline step_outline(const struct plan_step *step)
{
    const struct plan_body *body = step->body;
    struct outline one = run_outline(0, step->size);
    for (int64_t i = 0; body && i < body->count; i++) {
        struct outline part = body->kind == BODY_STEPS
                                  ? step_outline(&body->steps[i])
                                  : run_outline(body_offset(body, i), body_start(body, i + 1) - body_start(body, i));
        one = i > 0 ? joined(one, part) : part;
    }
    if (step->count > 1) /* All seams between repeats are like the first. */
        one = joined(one, shifted(one, step->stride));
    one.last = shifted(one, max64(step->count - 2, 0) * step->stride).last;
    return shifted(one, step->offset);
}

enum order layout_order(const struct type *layout)
{
    return layout->size == 0 ? ORDER_FORWARD : step_outline(&layout->plan.element).order;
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
