/* Reading shapes, and what else the files of this folder share. */
#pragma once
#include "type/type.h"

static inline int64_t shape_length(const struct shape *shape, int64_t block)
{
    if (shape->lengths.items)
        return counts_at(shape->lengths, block);
    return block == shape->count - 1 ? shape->length - shape->shortfall : shape->length;
}

/* In the shape's unit. */
static inline int64_t shape_displacement(const struct shape *shape, int64_t block)
{
    return shape->displacements.items ? counts_at(shape->displacements, block) : shape->first + block * shape->stride;
}

static inline int64_t shape_unit(const struct shape *shape)
{
    return shape->in_extents ? shape->child->extent : 1;
}

static inline struct type *shape_child(const struct shape *shape, int64_t block)
{
    return shape->child ? shape->child : shape->children[block];
}

static inline struct type *const *shape_types(const struct shape *shape)
{
    return shape->child ? &shape->child : shape->children;
}

static inline int64_t shape_type_count(const struct shape *shape)
{
    return shape->child ? 1 : shape->count;
}

/* Whether the shape has no arrays. Then its count may be vast, and nothing may loop over its blocks. */
static inline bool shape_is_regular(const struct shape *shape)
{
    return shape->child && !shape->lengths.items && !shape->displacements.items;
}

/* Works out a new type's sizes and bounds from its shape. */
int type_survey(struct type *type);

/* Turns a new, unpublished type into a predefined one, which lives for ever. */
void type_make_permanent(struct type *type);

/* Notes which constructor the user called. */
void type_set_combiner(struct type *type, int combiner);

/* For messages about a predefined type. */
static inline const char *type_label(const struct type *type)
{
    return type->scope.name ? type->scope.name : "this predefined datatype";
}
