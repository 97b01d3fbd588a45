/* Where a rank's data lies in the file. An offset counts the file's bytes, and a position only those in the view.
 * Nothing here needs the lock, or a file. */
#pragma once
#include "type/cursor.h"

struct view {
    int64_t displacement;
    struct type *layout; /* a reference to the filetype, with the sizes that it has in the file */
    bool is_ordered;     /* within one copy of the layout, each byte lies after the one before */
};

/* A range of offsets or of positions. */
struct span {
    int64_t start, end;
};

static inline int64_t span_length(struct span span)
{
    return span.end - span.start;
}

/* How the runs of one copy of a layout follow each other, from the best case to the worst. */
enum order { ORDER_FORWARD, ORDER_OVERLAPPING, ORDER_BACKWARD };

/* Takes time in proportion to the layout's description, and not to its data. */
enum order layout_order(const struct type *layout);

/* A cursor over the view in an image of the file, whose first byte is the one at `offset`. */
static inline struct cursor view_cursor(const struct view *view, int64_t position, const void *image, int64_t offset)
{
    uintptr_t origin = (uintptr_t)image + view->displacement - offset;
    struct cursor cursor = cursor_over((void *)origin, INT64_MAX, view->layout);
    cursor.position = position;
    return cursor;
}

/* Lists the first runs of `positions`, as offsets in the file. Returns how many. */
int view_runs(const struct view *view, struct span positions, struct run *runs, int capacity);

int64_t view_offset(const struct view *view, int64_t position);

/* Whether the offsets of all positions up to `end` can be told in 63 bits. */
bool view_reaches(const struct view *view, int64_t end);

/* The rest take positions that are not empty. */
bool view_is_ordered_in(const struct view *view, struct span positions);

/* Offsets that enclose the positions; exactly, where those are ordered. */
struct span view_hull(const struct view *view, struct span positions);

/* The first of some ordered positions that lies at or after `offset`, or else their end. */
int64_t view_seek(const struct view *view, struct span positions, int64_t offset);
