/* The life of a derived type. */
#include "base/memory.h"
#include "base/thread.h"
#include "object/error.h"
#include "type/shape.h"

static void free_arrays(struct shape *shape)
{
    free((void *)shape->lengths.items);
    free((void *)shape->displacements.items);
    free(shape->children);
}

static void destroy(struct object *object)
{
    struct type *type = (struct type *)object;
    for (int64_t i = 0; i < shape_type_count(&type->shape); i++)
        object_release(shape_child(&type->shape, i));
    free_arrays(&type->shape);
    plan_clear(&type->plan);
    object_release(type->external_layout);
    free(type->description);
    free(type->recipe.arguments);
    scope_clear(&type->scope);
    free(type);
}

static void *copy_array(const void *items, int64_t count, size_t item_size, bool *failed)
{
    if (!items || count == 0)
        return NULL;
    void *copy = reallocarray(NULL, count, item_size);
    *failed |= !copy;
    return copy ? memcpy(copy, items, count * item_size) : NULL;
}

static struct counts copy_counts(struct counts counts, int64_t count, bool *failed)
{
    counts.items = copy_array(counts.items, count, counts.is_wide ? sizeof(int64_t) : sizeof(int), failed);
    return counts;
}

int type_build(const struct shape *shape, struct type **type)
{
    struct type draft = {.shape = *shape, .recipe.combiner = MPI_COMBINER_STRUCT};
    *type = NULL;
    for (int64_t i = 0; i < shape_type_count(shape); i++)
        draft.depth = (int)max64(draft.depth, shape_child(shape, i)->depth + 1);
    if (draft.depth > TYPE_DEPTH_LIMIT)
        return fail(MPI_ERR_TYPE, "the datatype would be nested deeper than the limit of %d levels", TYPE_DEPTH_LIMIT);
    int error = type_survey(&draft);
    if (error)
        return error;

    bool failed = false;
    draft.shape.lengths = copy_counts(shape->lengths, shape->count, &failed);
    draft.shape.displacements = copy_counts(shape->displacements, shape->count, &failed);
    draft.shape.children = copy_array(shape->children, shape->count, sizeof *shape->children, &failed);
    struct type *made = failed ? NULL : malloc(sizeof *made);
    if (!made) {
        free_arrays(&draft.shape);
        return fail_for_memory("the datatype");
    }
    for (int64_t i = 0; i < shape_type_count(shape); i++)
        object_retain(shape_child(shape, i));
    *made = draft;
    scope_init(&made->scope, KIND_TYPE, NULL, destroy);
    *type = made;
    return MPI_SUCCESS;
}

int type_commit(struct type *type)
{
    if (!plan_compile(type))
        return fail_for_memory("the datatype's plan");
    type->committed = true;
    return MPI_SUCCESS;
}

int type_build_committed(const struct shape *shape, struct type **type)
{
    int error = type_build(shape, type);
    if (*type && (error = type_commit(*type))) {
        object_release(*type);
        *type = NULL;
    }
    return error;
}

void type_make_permanent(struct type *type)
{
    struct object *object = &type->scope.object;
    object_publish(object, KIND_TYPE);
    object->destroy = NULL;
    object->references = INT64_MAX / 2;
}

void type_set_combiner(struct type *type, int combiner)
{
    const char *call = this_thread.call->name;
    type->recipe.combiner = combiner;
    type->recipe.is_large = strcmp(call + strlen(call) - 2, "_c") == 0;
}
