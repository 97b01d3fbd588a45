/* The pool of shared buffers that carry payloads too large for a ring. It belongs to the sender, so that memory does
 * not grow with pairs. A reader copies each one out in ring order, so its position says which are free again. */
#pragma once
#include "shm/channel.h"

/* Each class is twice the size of the one before. */
#define TINY_FRAGMENT (4 * KIB)

static inline int64_t fragment_size(enum fragment_class class)
{
    return TINY_FRAGMENT << class;
}

static inline enum fragment_class fragment_class_for(int64_t bytes)
{
    return (bytes > fragment_size(FRAGMENT_TINY)) + (bytes > fragment_size(FRAGMENT_SMALL)) +
           (bytes > fragment_size(FRAGMENT_MEDIUM));
}

_Static_assert(TINY_FRAGMENT << FRAGMENT_LARGE <= UINT16_MAX, "a slot holds the size");

struct fragment {
    struct fragment *next;
    uint64_t position; /* of the record that points at it */
    uint32_t offset;
    enum fragment_class class;
};

/* Takes a fragment for the channel's next record. Returns NULL when the channel has its share, or none is left. */
const struct fragment *fragment_lend(struct channel *channel, enum fragment_class class);

/* For a channel whose other end has gone, before its rings do. */
void fragment_take_all_back(struct channel *channel);
