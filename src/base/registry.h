/* Gives pointers small numbers, so that handles and the wire carry no addresses. */
#pragma once
#include "base/compiler.h"

enum { REGISTRY_INDEX_BITS = 24, REGISTRY_LIMIT = 1 << REGISTRY_INDEX_BITS };

struct registry {
    void **items;     /* NULL where an index is free */
    uint32_t *vacant; /* a stack of the free indices below `size` */
    uint32_t size, capacity, vacant_count;
};

static inline void *registry_find(const struct registry *registry, uint32_t index)
{
    return index < registry->size ? registry->items[index] : NULL;
}

/* Sets the first `count` indices of an empty registry aside, for the caller to fill. */
void registry_reserve(struct registry *registry, uint32_t count);

/* Returns false if memory or the limit does not allow `count` more items. Adding one would then end the job. */
bool registry_make_room(struct registry *registry, uint32_t count);
uint32_t registry_add(struct registry *registry, void *item);
void registry_remove(struct registry *registry, uint32_t index);
