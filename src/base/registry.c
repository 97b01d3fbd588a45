#include "base/registry.h"

#include "base/memory.h"
#include "base/say.h"

static bool grow(struct registry *registry, uint32_t capacity)
{
    void **items = realloc(registry->items, capacity * sizeof(void *));
    registry->items = items ? items : registry->items;
    uint32_t *vacant = items ? realloc(registry->vacant, capacity * sizeof(uint32_t)) : NULL;
    if (!vacant)
        return false;
    registry->vacant = vacant;
    registry->capacity = capacity;
    return true;
}

bool registry_make_room(struct registry *registry, uint32_t count)
{
    uint32_t needed = registry->size - registry->vacant_count + count;
    return likely(needed <= registry->capacity) ||
           (needed <= REGISTRY_LIMIT &&
            grow(registry, clamp64(registry->capacity * 2L, max64(needed, 64), REGISTRY_LIMIT)));
}

static void must_make_room(struct registry *registry, uint32_t count)
{
    if (!registry_make_room(registry, count))
        die("out of memory or handles, with %u objects of one kind alive (MPI_ERR_NO_MEM)", registry->size);
}

void registry_reserve(struct registry *registry, uint32_t count)
{
    must_make_room(registry, count);
    memset(registry->items, 0, count * sizeof(void *));
    registry->size = count;
}

uint32_t registry_add(struct registry *registry, void *item)
{
    must_make_room(registry, 1);
    uint32_t index = registry->vacant_count ? registry->vacant[--registry->vacant_count] : registry->size++;
    registry->items[index] = item;
    return index;
}

void registry_remove(struct registry *registry, uint32_t index)
{
    registry->items[index] = NULL;
    registry->vacant[registry->vacant_count++] = index;
}
