/* The life of a path: dialling, watching its timers, giving it up, and bringing it back.
 *
 * An overdue path is probed, and nothing is sent again until the answer says what is missing. A process that is
 * stopped or busy does not answer, so silence counts against a path only on the rail's word that the host is silent
 * too, or else when the process answers on another path. */
#include "net/link_parts.h"

#include "base/say.h"

#include <stdio.h>

#define SHORTEST_PATIENCE (10 * MILLISECOND)
#define LONGEST_PATIENCE SECOND
#define CHECK_PERIOD (250 * MILLISECOND)
/* How long the best paths have to themselves, and how long one may be down before the user hears of it. */
#define MOMENT (100 * MILLISECOND)
/* With nowhere to fail over to, the rail's own retries get longer. */
#define LAST_PATH_GRACE SECOND

enum { PROBE_CAP = 6 };

void link_add_path(struct link *link, struct path *path)
{
    if (link->path_count == LINK_PATHS) {
        free(path);
        return;
    }
    path->link = link;
    path->number = link->path_count;
    path->trouble = "no answer";
    link->paths[link->path_count++] = path;
    /* So that no piece of a message ends within an element that is reduced as it arrives. */
    link->largest_copied = min64(link->largest_copied, path->largest_copied / CACHE_LINE * CACHE_LINE);
    link->largest_lent = min64(link->largest_lent, path->largest_lent / CACHE_LINE * CACHE_LINE);
}

/* A stripe that is down still counts, or the others would take on so much that it had nothing to do on its return. */
static void rank_paths(struct link *link)
{
    link->first_path = NULL;
    link->stripes = 0;
    for (int i = 0; i < link->path_count; i++)
        if (link->paths[i]->state == PATH_UP && (!link->first_path || link->paths[i]->class < link->first_path->class))
            link->first_path = link->paths[i];
    for (int i = 0; link->first_path && i < link->path_count; i++)
        link->stripes += link->paths[i]->class == link->first_path->class && link->paths[i]->was_up;
}

static void dial(struct path *path, int64_t now)
{
    path->state = PATH_DIALING;
    path->dial_at = now;
    path->rail->dial(path);
}

void paths_open(struct link *link, int64_t delay)
{
    int64_t now = link->checked_at = link->host->clock();
    link->state = LINK_OPEN;
    link->worst_dialled = PATH_INDIRECT;
    for (int i = 0; i < link->path_count; i++)
        link->worst_dialled = min64(link->worst_dialled, link->paths[i]->class);
    for (int i = 0; i < link->path_count; i++) {
        struct path *path = link->paths[i];
        path->changed_at = now;
        path->dial_at = now + delay;
        if (delay == 0 && path->class == link->worst_dialled)
            dial(path, now);
    }
    link_check_by(link, now);
}

static void forget_traffic(struct path *path)
{
    path->state = PATH_DOWN;
    path->is_full = false;
    path->posted = path->probes = 0;
    rank_paths(path->link);
    receiver_abandon_path(path);
    kept_abandon_path(path);
}

/* A path that is down may be answering the other end's dialling. */
void path_hang_up(struct path *path)
{
    path->rail->hang_up(path);
    if (path->state != PATH_DOWN)
        forget_traffic(path);
}

void path_on_up(struct path *path)
{
    struct link *link = path->link;
    /* The end that dialled first is dialling the other paths too. */
    if (link->state == LINK_UNUSED)
        paths_open(link, MOMENT);
    bool is_replaced = path->state == PATH_UP;
    if (is_replaced)
        forget_traffic(path);
    if (link->state == LINK_ENDED) {
        path->rail->hang_up(path);
        return;
    }
    path->state = PATH_UP;
    path->changed_at = path->heard_at = link->host->clock();
    link->host->counters.failovers += is_replaced;
    link->host->counters.rejoins += path->was_up;
    path->was_up = link->was_up = true;
    path->was_refused = link->has_refused_watch = false;
    rank_paths(link);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this path is up, so there is a first */
    link->worst_dialled = link->first_path->class;
    link->out_of_reach_for = 0;
    link_mark_due(link);
    link_check_by(link, path->changed_at);
    if (path->is_reported_lost) {
        path->is_reported_lost = false;
        link->host->handlers.on_path_news(path);
    }
}

/* Attempts thin out as a path stays down, and fastest for one that has never worked and is not needed. */
static int64_t pause_before_dialling(const struct path *path, int64_t now)
{
    int64_t down_for = now - path->changed_at;
    if (!path->link->first_path)
        return clamp64(max64(down_for / 16, (MILLISECOND << path->strikes) / 64), MILLISECOND, 2 * SECOND);
    if (!path->was_up)
        return clamp64(down_for, 10 * MILLISECOND, 300 * SECOND);
    return clamp64(max64(down_for / 8, MILLISECOND << path->strikes), MILLISECOND, 10 * SECOND);
}

void path_on_down(struct path *path, const char *trouble, bool is_refusal)
{
    struct link *link = path->link;
    int64_t now = link->host->clock();
    bool was_up = path->state == PATH_UP;
    if (path->state == PATH_DOWN)
        return;
    path->trouble = trouble;
    path->was_refused = is_refusal;
    path_hang_up(path);
    if (was_up) {
        link->host->counters.failovers++;
        path->strikes = now - path->changed_at < SECOND ? (int)min64(path->strikes + 1, 12) : 0;
        path->changed_at = link->checked_at = now;
        for (int i = 0; !link->first_path && i < link->path_count; i++)
            if (link->paths[i]->state == PATH_DOWN)
                link->paths[i]->dial_at = now;
    }
    path->dial_at = (was_up ? now : path->dial_at) + pause_before_dialling(path, now);
    link_check_by(link, now);
}

void path_on_completion(struct path *path)
{
    path->posted--;
    path->completed_at = path->link->host->clock();
}

void path_on_room(struct path *path)
{
    path->is_full = false;
    link_mark_due(path->link);
}

/* As in RFC 6298. A sample includes any time that the other process spent outside MPI, hence the cap. */
void path_note_round_trip(struct path *path, int64_t sample)
{
    sample = clamp64(sample, 1, LONGEST_PATIENCE);
    if (!path->round_trip)
        path->round_trip = path->shortest_round_trip = sample;
    path->shortest_round_trip = min64(path->shortest_round_trip, sample);
    path->round_trip_spread += (llabs(sample - path->round_trip) - path->round_trip_spread) / 4;
    path->round_trip += (sample - path->round_trip) / 8;
}

int64_t path_patience(const struct path *path)
{
    int64_t longest = clamp64(4 * path->shortest_round_trip, MOMENT, LONGEST_PATIENCE);
    return clamp64(path->round_trip + 4 * path->round_trip_spread + ACK_DELAY, SHORTEST_PATIENCE, longest);
}

void path_doubt(struct path *path)
{
    if (path->state != PATH_UP)
        return;
    path->probes++;
    path->probed_at = path->link->host->clock();
    sender_signal(path, FRAME_PROBE);
    link_check_by(path->link, path->probed_at + path_patience(path));
}

/* When the older of the two timers began, or NEVER if neither runs. A probe is waited for as a frame is. */
static int64_t waiting_since(const struct path *path)
{
    int64_t since = path->frames_in_flight > 0 ? path->acknowledged_at : path->probes > 0 ? path->heard_at : NEVER;
    return path->posted > 0 || path->is_full ? min64(since, path->completed_at) : since;
}

/* Returns whether the process has been heard on another path since this one was last probed. */
static bool ask_other_paths(struct path *path)
{
    struct link *link = path->link;
    bool has_answered = false;
    link->worst_dialled = PATH_INDIRECT;
    for (int i = 0; i < link->path_count; i++) {
        struct path *other = link->paths[i];
        if (other == path || other->state != PATH_UP)
            continue;
        has_answered |= other->heard_at > path->probed_at;
        if (other->probes == 0)
            path_doubt(other);
    }
    return has_answered;
}

static bool has_fallback(const struct path *path)
{
    for (int i = 0; i < path->link->path_count; i++) {
        struct path *other = path->link->paths[i];
        if (other != path && other->state != PATH_DOWN &&
            ((other->state == PATH_UP && other->probes < PROBE_CAP) || other->rail->health(other) == HOST_ANSWERS))
            return true;
    }
    return false;
}

static int64_t probe_due_at(const struct path *path, int64_t since)
{
    int64_t last = max64(since, path->probed_at);
    return last + clamp64((last - since) / 4, path_patience(path), LONGEST_PATIENCE);
}

static void treat_overdue(struct path *path, int64_t since, int64_t now)
{
    /* A full path sends no probe, so no answer comes to clear the count when its traffic moves on. */
    if (since > path->probed_at && path->heard_at > path->probed_at)
        path->probes = 0;
    enum rail_health health = path->rail->health(path);
    bool is_suspect = health == HOST_IS_SILENT || (health == HOST_UNKNOWN && path->probes >= PROBE_CAP / 2);
    /* Once is not enough: a process that has just woken answers on one path first. */
    path->times_outdone = is_suspect ? path->times_outdone + ask_other_paths(path) : 0;
    bool is_dead = false;
    if (health == HOST_IS_SILENT)
        is_dead = has_fallback(path) || now - since > LAST_PATH_GRACE;
    else if (health == HOST_UNKNOWN && path->probes >= PROBE_CAP)
        is_dead = has_fallback(path) ? path->times_outdone >= 2 : now - since > LAST_PATH_GRACE;
    if (is_dead)
        path_on_down(path, health == HOST_UNKNOWN && path->is_full ? "sends do not complete" : "no answer", false);
    else
        path_doubt(path);
}

static int64_t check_up(struct path *path, int64_t now)
{
    int64_t since = waiting_since(path);
    if (since == NEVER)
        return NEVER;
    if (now >= probe_due_at(path, since))
        treat_overdue(path, since, now);
    return path->state == PATH_UP ? probe_due_at(path, since) : now;
}

static int64_t check_dialling(struct path *path, int64_t now, bool *has_host_answered)
{
    if (path->rail->health(path) == HOST_ANSWERS) {
        *has_host_answered = true;
        return now + CHECK_PERIOD;
    }
    /* A fresh attempt every so often finds a mended network sooner than the rail's own backing off would. */
    int64_t patience = clamp64((path->dial_at - path->changed_at) / 8, 400 * MILLISECOND, 10 * SECOND);
    int64_t due_at = path->dial_at + patience + 4 * path->shortest_round_trip;
    if (now < due_at)
        return due_at;
    path_on_down(path, "no answer", false);
    return path->dial_at;
}

static int64_t check_down(struct path *path, int64_t now)
{
    if (path->class > path->link->worst_dialled)
        return NEVER;
    if (now < path->dial_at)
        return path->dial_at;
    dial(path, now);
    return now + MOMENT;
}

static int64_t report_if_lost(struct path *path, int64_t now)
{
    struct link *link = path->link;
    if (path->state == PATH_UP || !path->was_up || path->is_reported_lost || link->host->is_closing)
        return NEVER;
    if (now < path->changed_at + MOMENT)
        return path->changed_at + MOMENT;
    path->is_reported_lost = true;
    link->host->handlers.on_path_news(path);
    return NEVER;
}

static void fail_as_unreachable(struct link *link)
{
    char tried[EXPLANATION_SIZE] = "";
    for (int i = 0, used = 0; i < link->path_count && used < (int)sizeof tried; i++)
        used += snprintf(tried + used, sizeof tried - used, "%s%s (%s)", i ? ", " : "", link->paths[i]->address,
                         link->paths[i]->trouble);
    if (link->path_count == 0)
        link_fail(link, "it has no address that leads there from here; see FERRY_INTERFACES");
    else
        link_fail(link, "for %d s, nothing got through to %s", (int)(link->out_of_reach_for / SECOND), tried);
}

/* A refusal may be a firewall's, so it has to last. */
static bool has_stopped_listening(const struct link *link)
{
    /* A fabric never refuses, so the other paths speak for it even if they were never needed. */
    bool is_refused = false, has_used_others = false;
    for (int i = 0; i < link->path_count; i++)
        has_used_others |= link->paths[i]->was_up && link->paths[i]->class != PATH_FABRIC;
    for (int i = 0; i < link->path_count; i++)
        is_refused |= link->paths[i]->was_refused && link->paths[i]->was_up == has_used_others;
    int64_t patience = link->was_up && !link->is_neighbouring_job ? 5 * SECOND : SECOND;
    return is_refused && link->out_of_reach_for >= min64(patience, link->host->peer_timeout);
}

static bool is_only_watching(const struct link *link)
{
    return link->watches_host_only && !link->was_up && list_is_empty(&link->unacknowledged) && !link->batch;
}

static void stop_watching(struct link *link)
{
    for (int i = 0; i < link->path_count; i++)
        path_hang_up(link->paths[i]);
    link->state = LINK_UNUSED;
    link->out_of_reach_for = 0;
    link->has_refused_watch = true;
}

static void count_time_out_of_reach(struct link *link, int64_t now, bool has_host_answered)
{
    /* This process may itself have been stopped since the last check, and that is not the other's fault. */
    if (!has_host_answered)
        link->out_of_reach_for += clamp64(now - link->checked_at, 0, 4 * CHECK_PERIOD);
    if (link->out_of_reach_for >= MOMENT || (has_host_answered && now - link->paths[0]->changed_at >= MOMENT))
        link->worst_dialled = PATH_INDIRECT;
    if (link->host->is_closing && has_stopped_listening(link))
        link_end(link); /* Its goodbye was lost. */
    else if (is_only_watching(link) && has_stopped_listening(link))
        stop_watching(link);
    else if ((link->is_neighbouring_job && has_stopped_listening(link)) ||
             link->out_of_reach_for >= link->host->peer_timeout || link->path_count == 0)
        fail_as_unreachable(link);
}

int64_t paths_check(struct link *link, int64_t now)
{
    int64_t next = NEVER;
    bool has_host_answered = false;
    enum path_class worst_dialled = link->worst_dialled;
    for (int i = 0; i < link->path_count && link->state == LINK_OPEN; i++) {
        struct path *path = link->paths[i];
        next = min64(next, report_if_lost(path, now));
        next = min64(next, path->state == PATH_UP        ? check_up(path, now)
                           : path->state == PATH_DIALING ? check_dialling(path, now, &has_host_answered)
                                                         : check_down(path, now));
    }
    if (!link->first_path && link->state == LINK_OPEN) {
        count_time_out_of_reach(link, now, has_host_answered);
        next = min64(next, now + (link->worst_dialled < PATH_INDIRECT ? MOMENT / 2 : CHECK_PERIOD));
    }
    link->checked_at = now;
    return link->worst_dialled > worst_dialled ? now : next;
}
