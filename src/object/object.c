#include "object/object.h"

#include "base/memory.h"
#include "object/error.h"

struct registry handle_registries[KIND_COUNT];

static struct registry *prepared_registry(enum kind kind)
{
    struct registry *registry = &handle_registries[kind];
    if (registry->size == 0)
        registry_reserve(registry, PREDEFINED_INDICES);
    return registry;
}

void object_predefine(struct object *object, enum kind kind, uintptr_t handle)
{
    *object = (struct object){.handle = (uint32_t)handle, .holders = 1, .references = INT64_MAX / 2};
    prepared_registry(kind)->items[handle_index(object->handle)] = object;
}

int object_make_room(enum kind kind, uint32_t count)
{
    struct registry *registry = prepared_registry(kind);
    if (likely(registry_make_room(registry, count) && memory_has_reserve()))
        return MPI_SUCCESS;
    return fail(MPI_ERR_NO_MEM, "out of memory or handles, with %u objects of this kind alive",
                registry->size - registry->vacant_count - PREDEFINED_INDICES);
}

void object_register(struct object *object, enum kind kind)
{
    static uint32_t generations[KIND_COUNT];
    object->handle = MADE_HANDLE(kind, generations[kind]++, registry_add(prepared_registry(kind), object));
}

void object_unregister(struct object *object)
{
    if (object->handle)
        registry_remove(&handle_registries[object->handle >> 26 & 15], handle_index(object->handle));
    object->handle = 0;
}

void object_destroy(struct object *object)
{
    object_unregister(object);
    object->destroy(object);
}
