/* Reference counts, and the handles by which users know objects.
 *
 * A handle is 32 bits in both ABIs, so it is its own Fortran integer. Those that Ferry makes are
 * 11 kkkk gg iiii...: the kind, a generation that unmasks most stale handles, and an index in the kind's registry.
 * Predefined handles have the ABI's values, and fold into the first indices. */
#pragma once
#include "base/registry.h"

#include <mpi.h>

enum kind {
    KIND_COMM,
    KIND_ERRHANDLER,
    KIND_FILE,
    KIND_GROUP,
    KIND_INFO,
    KIND_KEYVAL,
    KIND_MESSAGE,
    KIND_OP,
    KIND_REQUEST,
    KIND_SESSION,
    KIND_TYPE,
    KIND_WIN,
    KIND_COUNT
};

/* The first member of everything that can have a handle. */
struct object {
    uint32_t handle;    /* 0 until it is first published, and then fixed */
    int32_t holders;    /* how often the user was given the handle and has not freed it; it is valid while > 0 */
    int64_t references; /* one for each holder, and Ferry's own */
    void (*destroy)(struct object *object); /* NULL for a predefined object */
};

#ifdef FERRY_MPICH_ABI
enum { PREDEFINED_INDICES = 256 };
#else
enum { PREDEFINED_INDICES = 1024 };
#endif

#define MADE_HANDLE(kind, generation, index) (0xc0000000U | (kind) << 26 | ((generation)&3) << 24 | (index))
#define HANDLE_BITS(handle) _Generic((handle), int : (uint32_t)(uintptr_t)(handle), default : (uintptr_t)(handle))
#define AS_HANDLE(type, bits) ((type)(uintptr_t)(uint32_t)(bits))

INTERNAL struct registry handle_registries[KIND_COUNT];

static inline uint32_t handle_index(uint32_t handle)
{
#ifdef FERRY_MPICH_ABI
    return handle >> 30 == 3 ? handle % REGISTRY_LIMIT : (handle ^ handle >> 24) % PREDEFINED_INDICES;
#else
    return handle % REGISTRY_LIMIT;
#endif
}

/* Returns NULL for anything but a valid handle of that kind. */
static inline void *handle_find(enum kind kind, uintptr_t bits)
{
    struct object *object = registry_find(&handle_registries[kind], handle_index((uint32_t)bits));
    return likely(object && object->handle == bits && object->holders > 0) ? object : NULL;
}

/* The caller owns the one reference. */
static inline void object_init(struct object *object, void (*destroy)(struct object *object))
{
    *object = (struct object){.references = 1, .destroy = destroy};
}

void object_predefine(struct object *object, enum kind kind, uintptr_t handle);
/* Fails with MPI_ERR_NO_MEM, while nothing is half done, unless `count` more objects can be made. */
int object_make_room(enum kind kind, uint32_t count);

void object_register(struct object *object, enum kind kind);
void object_unregister(struct object *object);
void object_destroy(struct object *object);

/* These take a pointer to any struct that starts with an object. */
static inline void *object_retain(void *object)
{
    ((struct object *)object)->references++;
    return object;
}

/* Does nothing with NULL. */
static inline void object_release(void *object)
{
    if (object && unlikely(--((struct object *)object)->references == 0))
        object_destroy(object);
}

/* Hands the caller's reference to the user, and returns the handle. */
static inline uint32_t object_publish(struct object *object, enum kind kind)
{
    if (unlikely(!object->handle))
        object_register(object, kind);
    object->holders += object->destroy != NULL;
    return object->handle;
}

/* Takes a handle, and its reference, back from the user. */
static inline void object_close(struct object *object)
{
    object->holders -= object->destroy != NULL;
    object_release(object);
}

/* Makes the handle valid for a callback, though the user may have freed it. object_close undoes it. */
static inline uint32_t object_lend(void *object, enum kind kind)
{
    return object_publish(object_retain(object), kind);
}

static inline bool object_is_predefined(const void *object)
{
    return !((const struct object *)object)->destroy;
}
