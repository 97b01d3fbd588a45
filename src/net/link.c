#include "net/link_parts.h"

#include "base/say.h"

#include <stdio.h>

void link_host_init(struct link_host *host)
{
    list_init(&host->timed);
    list_init(&host->due);
    host->deadline = NEVER;
}

struct link *link_create(struct link_host *host)
{
    struct link *link = must_allocate(sizeof *link);
    link->host = host;
    link->largest_copied = LARGEST_COPIED_PAYLOAD;
    link->largest_lent = LARGEST_PAYLOAD;
    link->ack_at = NEVER;
    list_init(&link->unacknowledged);
    list_init(&link->queue);
    list_init(&link->held);
    list_init(&link->arrivals);
    return link;
}

void link_check_by(struct link *link, int64_t time)
{
    struct link_host *host = link->host;
    host->deadline = min64(host->deadline, time);
    if (likely(list_is_linked(&link->in_timed)))
        return;
    bool is_first = list_is_empty(&host->timed);
    list_append(&host->timed, &link->in_timed);
    if (is_first)
        host->handlers.on_duty(true);
}

/* A TCP connection has keep-alives, and a fabric has none. */
void link_watch(struct link *link, bool is_process_needed)
{
    struct path *path = link->first_path;
    link->watches_host_only = !is_process_needed && (link->watches_host_only || link->state == LINK_UNUSED);
    if (link->state == LINK_UNUSED && (is_process_needed || !link->has_refused_watch))
        paths_open(link, 0);
    else if (path && path->class == PATH_FABRIC && path->probes == 0)
        path_doubt(path);
}

/* The link stays on the lists of its host, which drop it when they are next walked. */
void link_end(struct link *link)
{
    if (link->state == LINK_ENDED)
        return;
    link->state = LINK_ENDED;
    for (int i = 0; i < link->path_count; i++)
        path_hang_up(link->paths[i]);
    sender_clear(link);
    receiver_clear(link);
}

void link_fail(struct link *link, const char *format, ...)
{
    char reason[EXPLANATION_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    link_end(link);
    link->host->handlers.on_failure(link, reason);
}

void link_say_goodbye(struct link *link)
{
    for (int i = 0; i < link->path_count; i++)
        sender_signal(link->paths[i], FRAME_GOODBYE);
    link_end(link);
}

static void stop_timing(struct link *link)
{
    list_remove(&link->in_timed);
    if (list_is_empty(&link->host->timed))
        link->host->handlers.on_duty(false);
}

void link_destroy(struct link *link)
{
    link_end(link);
    if (list_is_linked(&link->in_timed))
        stop_timing(link);
    if (list_is_linked(&link->in_due))
        list_remove(&link->in_due);
    for (int i = 0; i < link->path_count; i++)
        free(link->paths[i]);
    free(link);
}

void links_flush(struct link_host *host)
{
    while (!list_is_empty(&host->due)) {
        struct link *link = list_first(&host->due, struct link, in_due);
        list_remove(&link->in_due);
        sender_flush(link);
        receiver_flush(link);
    }
    host->flushes++;
}

static int64_t check(struct link *link, int64_t now)
{
    int64_t next = link->state == LINK_OPEN ? paths_check(link, now) : NEVER;
    if (link->state != LINK_OPEN)
        return NEVER;
    if (link->ack_at > now)
        return min64(next, link->ack_at);
    link->ack_at = 0;
    link_mark_due(link);
    return next;
}

void links_run_timers(struct link_host *host, int64_t now)
{
    host->deadline = NEVER;
    list_for_each (link, &host->timed, struct link, in_timed) {
        int64_t next = check(link, now);
        if (next == NEVER)
            stop_timing(link);
        host->deadline = min64(host->deadline, next);
    }
}

/* A link with anything unacknowledged has a timer running. */
bool links_are_quiet(const struct link_host *host)
{
    list_for_each (link, &host->timed, struct link, in_timed)
        if (!list_is_empty(&link->unacknowledged) || link->batch || !list_is_empty(&link->arrivals))
            return false;
    list_for_each (link, &host->due, struct link, in_due)
        if (link->batch)
            return false;
    return true;
}

void links_begin_closing(struct link_host *host)
{
    host->is_closing = true;
    list_for_each (link, &host->timed, struct link, in_timed)
        if (link->first_path && !list_is_empty(&link->unacknowledged))
            path_doubt(link->first_path);
}
