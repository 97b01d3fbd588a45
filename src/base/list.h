/* Intrusive circular lists. A node that is in no list points at itself, or is all zeros before its first use. */
#pragma once
#include "base/compiler.h"

struct list {
    struct list *next, *previous;
};

#define LIST_INIT(name)  \
    {                    \
        &(name), &(name) \
    }

/* The body may remove `item`, and no other. */
#define list_for_each(item, head, type, member)                                                          \
    for (type *item = container_of((head)->next, type, member), *item##_next;                            \
         &item->member != (head) && (item##_next = container_of(item->member.next, type, member), true); \
         item = item##_next)

#define list_first(head, type, member) container_of((head)->next, type, member)

static inline void list_init(struct list *head)
{
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline bool list_is_linked(const struct list *node)
{
    return node->next && node->next != node;
}

static inline void list_append(struct list *head, struct list *node)
{
    struct list *last = head->previous;
    node->next = head;
    node->previous = last;
    last->next = head->previous = node;
}

/* Takes the node out, and leaves its own pointers stale. */
static inline void list_unlink(struct list *node)
{
    struct list *previous = node->previous, *next = node->next;
    previous->next = next;
    next->previous = previous;
}

static inline void list_remove(struct list *node)
{
    list_unlink(node);
    list_init(node);
}

/* Moves every node of `from` to the end of `to`. */
static inline void list_splice(struct list *to, struct list *from)
{
    if (list_is_empty(from))
        return;
    from->next->previous = to->previous;
    to->previous->next = from->next;
    from->previous->next = to;
    to->previous = from->previous;
    list_init(from);
}
