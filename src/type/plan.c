/* Compiles shapes to plans. Time and space follow the shape's description, and never its counts. */
#include "type/shape.h"

#include <stdlib.h>

/* A step of so few runs is spelled out, so that they merge with their neighbours and one kernel copies them all. */
enum { UNROLLED_RUNS = 16 };

/* The parts of a body in the making. */
struct draft {
    struct type_plan *plan;
    struct plan_step *steps;
    int64_t count, capacity;
    bool failed;
};

static bool is_run(const struct plan_step *step)
{
    return step->count == 1 && !step->body;
}

static int64_t bytes_of(const struct plan_step *step)
{
    return step->count * step->size;
}

/* No overflow, since every run has a byte. */
static int64_t runs_of(const struct plan_step *step)
{
    return step->count * (step->body ? step->body->run_count : 1);
}

static void push(struct draft *draft, struct plan_step step)
{
    if (draft->count > 0) {
        struct plan_step *last = &draft->steps[draft->count - 1];
        if (is_run(last) && is_run(&step) && last->offset + last->size == step.offset) {
            last->size += step.size;
            return;
        }
    }
    if (draft->count == draft->capacity) {
        int64_t capacity = 2 * draft->capacity + UNROLLED_RUNS;
        struct plan_step *steps = reallocarray(draft->steps, capacity, sizeof *steps);
        if (!steps) {
            draft->failed = true;
            return;
        }
        draft->steps = steps;
        draft->capacity = capacity;
    }
    draft->steps[draft->count++] = step;
}

static void append(struct draft *draft, struct plan_step step)
{
    if (bytes_of(&step) == 0)
        return;
    if (is_run(&step) || runs_of(&step) > UNROLLED_RUNS) {
        push(draft, step);
        return;
    }
    struct run runs[UNROLLED_RUNS];
    struct run_list list = {.runs = runs, .capacity = UNROLLED_RUNS};
    step_list_runs(&step, 0, 0, bytes_of(&step), &list);
    for (int i = 0; i < list.count; i++)
        push(draft, (struct plan_step){.offset = runs[i].offset, .count = 1, .size = runs[i].length});
}

/* Whether the parts differ only in their offsets, which are evenly spaced. */
static bool is_loop(const struct draft *draft)
{
    const struct plan_step *steps = draft->steps;
    for (int64_t i = 0; i < draft->count; i++)
        if (steps[i].count != 1 || steps[i].body != steps[0].body || steps[i].size != steps[0].size ||
            (i > 1 && steps[i].offset - steps[i - 1].offset != steps[1].offset - steps[0].offset))
            return false;
    return true;
}

static enum body_kind kind_of(const struct draft *draft)
{
    enum body_kind kind = BODY_BLOCKS;
    for (const struct plan_step *first = draft->steps, *step = first; step < first + draft->count; step++) {
        if (!is_run(step))
            return BODY_STEPS;
        if (step->size != first->size || llabs(step->offset - first->offset) > INT32_MAX)
            kind = BODY_RUNS;
    }
    return kind;
}

/* Returns one repeat of a new body that holds the parts. */
static struct plan_step enclose(struct draft *draft)
{
    static const size_t part_sizes[] = {sizeof(int32_t), sizeof(int64_t), sizeof(struct plan_step)};
    enum body_kind kind = kind_of(draft);
    int64_t count = draft->count, start_count = kind == BODY_BLOCKS ? 0 : count + 1;
    struct plan_body *body = malloc(sizeof *body + start_count * sizeof *body->starts + count * part_sizes[kind]);
    if (!body) {
        draft->failed = true;
        return (struct plan_step){0};
    }
    int64_t *starts = (int64_t *)(body + 1);
    *body = (struct plan_body){
        draft->plan->owned, kind, count, 0, draft->steps[0].size, starts, {(void *)(starts + start_count)}};
    draft->plan->owned = body;

    struct plan_step whole = {.offset = draft->steps[0].offset, .count = 1, .body = body};
    for (int64_t i = 0; i < count; i++) {
        struct plan_step part = draft->steps[i];
        part.offset -= whole.offset;
        if (kind == BODY_BLOCKS)
            body->block_offsets[i] = (int32_t)part.offset;
        else if (kind == BODY_RUNS)
            body->run_offsets[i] = part.offset;
        else
            body->steps[i] = part;
        if (kind != BODY_BLOCKS) {
            starts[i] = whole.size;
            starts[i + 1] = whole.size + bytes_of(&part);
        }
        whole.size += bytes_of(&part);
        body->run_count += runs_of(&part);
    }
    return whole;
}

/* `owner` stands for the plan, and takes any failure. */
static struct plan_step repeat(struct draft *owner, struct plan_step step, int64_t count, int64_t stride)
{
    int64_t period;
    if (count == 0 || bytes_of(&step) == 0)
        return (struct plan_step){0};
    if (count == 1)
        return step;
    if (step.count > 1 && !__builtin_mul_overflow(step.count, step.stride, &period) && period == stride) {
        step.count *= count;
        return step;
    }
    if (step.count > 1) {
        struct draft inner = {.plan = owner->plan};
        append(&inner, step);
        step = inner.failed || inner.count == 0 ? (struct plan_step){0} : enclose(&inner);
        owner->failed |= inner.failed;
        free(inner.steps);
    }
    if (!step.body && step.size == stride)
        return (struct plan_step){.offset = step.offset, .count = 1, .size = count * step.size};
    return (struct plan_step){step.offset, count, stride, step.size, step.body};
}

static struct plan_step block_step(struct draft *draft, const struct shape *shape, int64_t block)
{
    const struct type *child = shape_child(shape, block);
    struct plan_step step = repeat(draft, child->plan.element, shape_length(shape, block), child->extent);
    if (step.count > 0)
        step.offset += shape_displacement(shape, block) * shape_unit(shape);
    return step;
}

static struct plan_step shape_step(struct draft *draft, const struct shape *shape)
{
    int64_t looped = shape_is_regular(shape) ? shape->count - (shape->shortfall > 0) : 0;
    if (looped > 0) {
        int64_t stride = looped > 1 ? shape->stride * shape_unit(shape) : 0;
        struct plan_step loop = repeat(draft, block_step(draft, shape, 0), looped, stride);
        if (looped == shape->count)
            return loop;
        append(draft, loop);
    }
    for (int64_t block = looped; block < shape->count && !draft->failed; block++)
        append(draft, block_step(draft, shape, block));
    if (draft->failed || draft->count == 0)
        return (struct plan_step){0};
    struct plan_step first = draft->steps[0];
    if (draft->count == 1)
        return first;
    return is_loop(draft) ? repeat(draft, first, draft->count, draft->steps[1].offset - first.offset) : enclose(draft);
}

/* Apart from plan_compile, so that its frame is not part of the recursion. */
static NOINLINE bool compile_over_children(struct type *type)
{
    struct type_plan *plan = &type->plan;
    struct draft draft = {.plan = plan};
    if (type->size > 0) {
        plan->element = type->shape.count > 0 ? shape_step(&draft, &type->shape)
                                              : (struct plan_step){.count = 1, .size = type->size};
        plan->stream = repeat(&draft, plan->element, INT64_MAX / type->size, type->extent);
    }
    free(draft.steps);
    type->is_contiguous = type->size == 0 || is_run(&plan->element);
    type->is_dense = type->size == 0 || (type->is_contiguous && type->size == type->extent);
    return plan->is_compiled = !draft.failed;
}

bool plan_compile(struct type *type)
{
    if (type->plan.is_compiled)
        return true;
    for (int64_t i = 0; i < shape_type_count(&type->shape); i++)
        if (!plan_compile(shape_child(&type->shape, i)))
            return false;
    return compile_over_children(type);
}

void plan_clear(struct type_plan *plan)
{
    for (struct plan_body *body = plan->owned, *next; body; body = next) {
        next = body->next_owned;
        free(body);
    }
}
