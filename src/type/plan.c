/* Compiles shapes to plans. Time and space follow the shape's description, and never its counts. */
#include "type/shape.h"

#include <stdlib.h>

/* A step of so few runs is spelled out, so that they merge with their neighbours and one kernel copies them all. */
enum { UNROLLED_RUNS = 16 };
/* In a long list, runs of up to this many units on average are cut into units, whose loop has no branch to mispredict.
 */
enum { UNITS_PER_RUN = 4, LONG_LIST = 64 };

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

static bool are_alike(const struct draft *draft)
{
    for (const struct plan_step *first = draft->steps, *step = first; step < first + draft->count; step++)
        if (step->count != 1 || step->body != first->body || step->size != first->size)
            return false;
    return true;
}

static bool are_evenly_spaced(const struct draft *draft)
{
    const struct plan_step *steps = draft->steps;
    for (int64_t i = 2; i < draft->count; i++)
        if (steps[i].offset - steps[i - 1].offset != steps[1].offset - steps[0].offset)
            return false;
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Fills in a body's kind and counts. Returns its packed size. */
static int64_t choose_form(const struct draft *draft, struct plan_body *body)
{
    const struct plan_step *first = draft->steps;
    bool are_runs = true, are_near = true;
    int64_t size = 0, unit = first->size;
    for (const struct plan_step *step = first; step < first + draft->count; step++) {
        are_runs &= is_run(step);
        are_near &= llabs(step->offset - first->offset) <= INT32_MAX - step->size;
        unit = common_divisor(step->size, unit);
        size += bytes_of(step);
        body->run_count += runs_of(step);
    }
    int64_t units = size / max64(unit, 1);
    body->kind = are_runs ? BODY_RUNS : BODY_STEPS;
    body->count = draft->count;
    if (are_near &&
        (are_alike(draft) || (are_runs && draft->count > LONG_LIST && units <= UNITS_PER_RUN * draft->count))) {
        body->kind = BODY_BLOCKS;
        body->count = units;
        body->block_size = unit;
        body->block = first->body;
    }
    return size;
}

static void fill_body(struct plan_body *body, const struct draft *draft)
{
    for (int64_t i = 0, blocks = 0, start = 0; i < draft->count; i++) {
        struct plan_step part = draft->steps[i];
        part.offset -= draft->steps[0].offset;
        if (body->kind == BODY_BLOCKS) {
            for (int64_t at = 0; at < part.size; at += body->block_size)
                body->block_offsets[blocks++] = (int32_t)(part.offset + at);
            continue;
        }
        if (body->kind == BODY_RUNS)
            body->run_offsets[i] = part.offset;
        else
            body->steps[i] = part;
        body->starts[i] = start;
        body->starts[i + 1] = start += bytes_of(&part);
    }
}

/* Returns one repeat of a new body that holds the parts. */
static struct plan_step enclose(struct draft *draft)
{
    static const size_t part_sizes[] = {sizeof(int32_t), sizeof(int64_t), sizeof(struct plan_step)};
    struct plan_body form = {.next_owned = draft->plan->owned};
    int64_t size = choose_form(draft, &form), start_count = form.kind == BODY_BLOCKS ? 0 : form.count + 1;
    struct plan_body *body =
        malloc(sizeof form + start_count * sizeof *form.starts + form.count * part_sizes[form.kind]);
    if (!body) {
        draft->failed = true;
        return (struct plan_step){0};
    }
    form.starts = (int64_t *)(body + 1);
    form.run_offsets = form.starts + start_count;
    *body = form;
    fill_body(body, draft);
    draft->plan->owned = body;
    return (struct plan_step){.offset = draft->steps[0].offset, .count = 1, .size = size, .body = body};
}

/* The same bytes, as a step of one repeat. `owner` stands for the plan, and takes any failure. */
static struct plan_step as_one(struct draft *owner, struct plan_step step)
{
    if (step.count == 1)
        return step;
    struct draft inner = {.plan = owner->plan};
    append(&inner, step);
    step = inner.failed || inner.count == 0 ? (struct plan_step){0} : enclose(&inner);
    owner->failed |= inner.failed;
    free(inner.steps);
    return step;
}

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
    step = as_one(owner, step);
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

/* Whether the shape picks a few elements here and there, of one type with gaps. They make a list of like parts. */
static bool picks_elements(const struct shape *shape)
{
    const struct type *child = shape->child;
    if (!child || shape_is_regular(shape) || shape->count <= UNROLLED_RUNS || child->is_contiguous)
        return false;
    int64_t elements = 0;
    for (int64_t block = 0; block < shape->count; block++)
        elements += shape_length(shape, block);
    return elements <= UNROLLED_RUNS * shape->count;
}

static void push_elements(struct draft *draft, const struct shape *shape)
{
    const struct plan_step element = as_one(draft, shape->child->plan.element);
    for (int64_t block = 0; block < shape->count; block++) {
        for (int64_t i = 0; i < shape_length(shape, block); i++) {
            struct plan_step step = element;
            step.offset += shape_displacement(shape, block) * shape_unit(shape) + i * shape->child->extent;
            push(draft, step);
        }
    }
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
    if (picks_elements(shape)) {
        push_elements(draft, shape);
    } else {
        for (int64_t block = looped; block < shape->count && !draft->failed; block++)
            append(draft, block_step(draft, shape, block));
    }
    if (draft->failed || draft->count == 0)
        return (struct plan_step){0};
    struct plan_step first = draft->steps[0];
    if (draft->count == 1)
        return first;
    return are_alike(draft) && are_evenly_spaced(draft)
               ? repeat(draft, first, draft->count, draft->steps[1].offset - first.offset)
               : enclose(draft);
}

/* A run touches a line however short it is, but an element touches no more lines than it spans. */
static int bytes_per_line(const struct type *type)
{
    int64_t per_run = type->size / runs_of(&type->plan.element);
    int64_t span = max64(max64(llabs(type->extent), type->true_extent), type->size);
    return (int)clamp64(per_run, (int64_t)((__int128)type->size * CACHE_LINE / span), CACHE_LINE);
}

static bool crowds_cache(const struct plan_step *step)
{
    while (step->body && step->body->kind == BODY_STEPS && step->body->count == 1)
        step = step->body->steps;
    return !step->body && step->size <= LARGEST_PACED_BLOCK && step->stride % CROWDED_STRIDE == 0;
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
        plan->bytes_per_line = draft.failed ? 0 : bytes_per_line(type);
        plan->may_pace = !draft.failed && crowds_cache(&plan->stream);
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
