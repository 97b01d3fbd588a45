/* One access to a window, and how it is carried out on memory that this process can reach. */
#pragma once
#include "type/cursor.h"
#include "type/op.h"

enum action {
    ACTION_PUT,
    ACTION_ACCUMULATE,
    ACTION_GET_ACCUMULATE,
    ACTION_COMPARE_AND_SWAP, /* the operand is the new value, and then the one to compare with */
    ACTION_ATOMIC_GET,
    ACTION_GET,
    ACTION_NOTHING, /* only asks for an answer */
};

enum { LARGEST_ELEMENT = 128 };

struct access {
    enum action action;
    enum op_code code;
    struct type *element; /* the predefined type whose bytes change together */
    int64_t offset;       /* of the target's buffer in the window */
    struct type *type;    /* the target's, or NULL where its bytes lie in order at `offset` */
    int64_t count, bytes; /* of that type; to move */
    struct cursor operand, result;
};

static inline bool action_fetches(enum action action)
{
    return action >= ACTION_GET_ACCUMULATE && action <= ACTION_GET;
}

static inline bool action_is_atomic(enum action action)
{
    return action >= ACTION_ACCUMULATE && action <= ACTION_ATOMIC_GET;
}

static inline int64_t action_operand_bytes(enum action action, int64_t bytes)
{
    return action == ACTION_COMPARE_AND_SWAP ? 2 * bytes : action <= ACTION_GET_ACCUMULATE ? bytes : 0;
}

static inline int64_t access_operand_bytes(const struct access *access)
{
    return action_operand_bytes(access->action, access->bytes);
}

/* `origin` is the address of offset 0. */
static inline struct cursor access_target(const struct access *access, uintptr_t origin)
{
    return (struct cursor){.base = (char *)(origin + access->offset), .type = access->type};
}

/* The offsets between which it stays. Returns false if they overflow. */
bool access_span(const struct access *access, int64_t *start, int64_t *end);

/* Carries out the next `bytes`, which are whole elements, and moves all three cursors on. */
void access_apply(struct access *access, struct cursor *target, int64_t bytes);

/* Whether cross-memory attach would be quick, which it is not for many short runs. */
bool access_is_coarse(const struct access *access);

/* Carries it all out by cross-memory attach. Returns false if the kernel refuses. */
struct channel;
bool access_apply_across(struct access access, struct channel *channel, uintptr_t origin);
