/* The predefined datatypes. */
#include "type/type.h"

#define BASIC(handle, bytes, element_, class_) \
    {.scope.name = #handle,                    \
     .size = (bytes),                          \
     .extent = (bytes),                        \
     .true_extent = (bytes),                   \
     .element = ELEMENT_##element_,            \
     .class = CLASS_##class_},
#define INDEX_OFFSET(value, index) (sizeof(value) > sizeof(index) ? sizeof(value) : sizeof(index))
#define PAIR(handle, value, index, element_)                    \
    {.scope.name = #handle,                                     \
     .size = sizeof(value) + sizeof(index),                     \
     .extent = 2 * INDEX_OFFSET(value, index),                  \
     .true_extent = INDEX_OFFSET(value, index) + sizeof(index), \
     .element = ELEMENT_##element_,                             \
     .class = CLASS_PAIR,                                       \
     .value_size = sizeof(value),                               \
     .index_offset = INDEX_OFFSET(value, index)},
static struct type types[] = {
#include "type/predefined.def"
};

#define BASIC(handle, ...) handle,
#define PAIR(handle, ...) handle,
static const MPI_Datatype handles[] = {
#include "type/predefined.def"
};

struct type *const type_byte = &types[0];

AT_LOAD void predefine(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(types); i++) {
        struct type *type = &types[i];
        object_predefine(&type->scope.object, KIND_TYPE, HANDLE_BITS(handles[i]));
        type->scope.kind = KIND_TYPE;
        type->committed = true;
        type->is_contiguous = type->size == type->true_extent;
        type->is_dense = type->size == type->extent;
    }
}
