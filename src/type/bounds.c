/* Sizes and bounds, by the standard's rules for type maps. */
#include "object/error.h"
#include "type/shape.h"

/* Holds the product of any two of the user's numbers. */
typedef __int128 wide;

struct range {
    bool is_set;
    wide low, high;
};

struct survey {
    struct range data, natural, lb_markers, ub_markers;
    wide size, scalar_count, external_size;
    struct type *basic;
    bool is_mixed, overflows;
    int alignment;
};

static wide checked(struct survey *survey, wide value)
{
    if (value >= -INT64_MAX && value <= INT64_MAX)
        return value;
    survey->overflows = true;
    return 0;
}

static void widen(struct range *range, wide low, wide high)
{
    if (!range->is_set || low < range->low)
        range->low = low;
    if (!range->is_set || high > range->high)
        range->high = high;
    range->is_set = true;
}

static void add_bounds(struct survey *survey, const struct shape *shape, int64_t block, wide displacement)
{
    const struct type *child = shape_child(shape, block);
    int64_t length = shape_length(shape, block);
    if (length == 0)
        return;
    wide start = checked(survey, checked(survey, displacement) * shape_unit(shape));
    wide reach = checked(survey, (wide)(length - 1) * child->extent);
    wide lowest = start + (reach < 0 ? reach : 0), highest = start + (reach > 0 ? reach : 0);
    wide lb = lowest + child->lb, ub = highest + child->lb + child->extent;
    if (child->size > 0)
        widen(&survey->data, lowest + child->true_lb, highest + child->true_lb + child->true_extent);
    if (child->size > 0 || child->has_lb_marker || child->has_ub_marker)
        widen(&survey->natural, lb, ub);
    if (child->has_lb_marker)
        widen(&survey->lb_markers, lb, lb);
    if (child->has_ub_marker)
        widen(&survey->ub_markers, ub, ub);
}

static void add_elements(struct survey *survey, const struct type *child, wide count)
{
    if (count == 0 || child->size == 0)
        return;
    count = checked(survey, count);
    survey->size = checked(survey, survey->size + count * child->size);
    survey->scalar_count = checked(survey, survey->scalar_count + count * child->scalar_count);
    survey->external_size = checked(survey, survey->external_size + count * child->external_size);
    survey->alignment = (int)max64(survey->alignment, child->alignment);
    survey->is_mixed |= !child->basic || (survey->basic && survey->basic != child->basic);
    survey->basic = child->basic;
}

static void add_blocks(struct survey *survey, const struct shape *shape)
{
    bool is_regular = shape_is_regular(shape);
    for (int64_t block = 0; block < shape->count; block++) {
        /* The extremes of a regular shape are in its first block and its last two. */
        if (is_regular && block > 0)
            block = max64(block, shape->count - 2);
        add_bounds(survey, shape, block,
                   shape->displacements.items ? counts_at(shape->displacements, block)
                                              : shape->first + (wide)block * shape->stride);
        if (!is_regular)
            add_elements(survey, shape_child(shape, block), shape_length(shape, block));
    }
    if (is_regular && shape->count > 0)
        add_elements(survey, shape->child, (wide)shape->count * shape->length - shape->shortfall);
}

int type_survey(struct type *type)
{
    const struct shape *shape = &type->shape;
    struct survey survey = {.alignment = 1};
    add_blocks(&survey, shape);
    wide lb = survey.lb_markers.is_set ? survey.lb_markers.low : survey.natural.low;
    wide extent = (survey.ub_markers.is_set ? survey.ub_markers.high : survey.natural.high) - lb;
    if (shape->is_padded && !survey.ub_markers.is_set && extent > 0)
        extent += -extent & (survey.alignment - 1);
    if (shape->has_bounds) {
        lb = (wide)shape->lb * shape_unit(shape);
        extent = (wide)shape->extent * shape_unit(shape);
    }
    type->lb = (int64_t)checked(&survey, lb);
    type->extent = (int64_t)checked(&survey, extent);
    type->true_lb = (int64_t)checked(&survey, survey.data.low);
    type->true_extent = (int64_t)checked(&survey, survey.data.high - survey.data.low);
    checked(&survey, (wide)type->lb + type->extent);
    checked(&survey, survey.data.high);
    type->size = (int64_t)survey.size;
    type->scalar_count = (int64_t)survey.scalar_count;
    type->external_size = (int64_t)survey.external_size;
    type->alignment = survey.alignment;
    type->basic = survey.is_mixed ? NULL : survey.basic;
    type->has_lb_marker = shape->has_bounds || survey.lb_markers.is_set;
    type->has_ub_marker = shape->has_bounds || survey.ub_markers.is_set;
    if (survey.overflows)
        return fail(MPI_ERR_COUNT, "the datatype's size or extent overflows 64 bits");
    return MPI_SUCCESS;
}
