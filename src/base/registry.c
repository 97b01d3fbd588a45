#include "base/registry.h"

#include "base/memory.h"
#include "base/say.h"

static void grow(struct registry *registry, uint32_t capacity)
{
    registry->items = must_reallocate(registry->items, capacity * sizeof(void *));
    registry->vacant = must_reallocate(registry->vacant, capacity * sizeof(uint32_t));
    registry->capacity = capacity;
}

void registry_reserve(struct registry *registry, uint32_t count)
{
    grow(registry, count);
    memset(registry->items, 0, count * sizeof(void *));
    registry->size = count;
}

uint32_t registry_add(struct registry *registry, void *item)
{
    if (registry->vacant_count == 0 && registry->size == registry->capacity) {
        if (registry->size >= REGISTRY_LIMIT)
            die("more than %d objects of one kind are alive; the program may be leaking them", REGISTRY_LIMIT);
        grow(registry, registry->capacity ? registry->capacity * 2 : 64);
    }
    uint32_t index = registry->vacant_count ? registry->vacant[--registry->vacant_count] : registry->size++;
    registry->items[index] = item;
    return index;
}

void registry_remove(struct registry *registry, uint32_t index)
{
    registry->items[index] = NULL;
    registry->vacant[registry->vacant_count++] = index;
}
