/* Which path a frame takes. Small ones keep to the first. A large one takes the path on which it will arrive soonest,
 * going by what is in flight there and the speed at which acknowledgements have come. */
#include "net/link_parts.h"

/* A path is given work for this long beyond its round trips, so that little is misplaced when a speed is wrong. */
#define HORIZON (4 * MILLISECOND)
#define FRAGMENT_TIME (500 * MICROSECOND)
#define SAMPLE_TIME (4 * MILLISECOND)
#define SMALLEST_FRAGMENT (64 * KIB)

static bool is_stripe(const struct link *link, const struct path *path)
{
    return path->state == PATH_UP && path->class == link->first_path->class;
}

static double best_speed(const struct link *link)
{
    double best = 0;
    for (int i = 0; i < link->path_count; i++)
        if (is_stripe(link, link->paths[i]) && link->paths[i]->speed > best)
            best = link->paths[i]->speed;
    return best;
}

int64_t striping_fragment_size(const struct link *link)
{
    if (link->stripes == 1 && (link->first_path->class == PATH_FABRIC || !link_is_losing(link)))
        return link->largest_lent;
    int64_t usual = min64(link->largest_lent, link_is_losing(link) ? USUAL_COPIED_PAYLOAD : USUAL_LENT_PAYLOAD);
    int64_t size = link->first_path ? (int64_t)(best_speed(link) * FRAGMENT_TIME) : 0;
    return min64(max64(size / SMALLEST_FRAGMENT, 1) * SMALLEST_FRAGMENT, usual);
}

/* A path that was once found slow gets another chance, seldom enough to cost little if it still is. */
static void forget_old_speed(struct path *path, int64_t now)
{
    if (path->speed > 0 && path->bytes_in_flight == 0 &&
        now - path->timed_at >
            clamp64((int64_t)(100 * SMALLEST_FRAGMENT / path->speed), 100 * MILLISECOND, 10 * SECOND))
        path->speed = 0;
}

static bool has_enough_work(const struct path *path, int64_t bytes)
{
    int64_t enough = (int64_t)(path->speed * (double)(HORIZON + 2 * path->shortest_round_trip));
    return path->bytes_in_flight >= max64(enough, 2 * bytes);
}

static struct path *soonest(struct link *link, int64_t bytes, int64_t now)
{
    struct path *best = NULL;
    double known = best_speed(link), best_time = 0;
    for (int i = 0; i < link->path_count; i++) {
        struct path *path = link->paths[i];
        if (!is_stripe(link, path))
            continue;
        forget_old_speed(path, now);
        if (path->speed == 0 && has_enough_work(path, bytes))
            continue;
        double time = (double)(path->bytes_in_flight + bytes) / (path->speed > 0 ? path->speed : known > 0 ? known : 1);
        if (!best || time < best_time)
            best = path, best_time = time;
    }
    return best && !has_enough_work(best, bytes) ? best : NULL;
}

static struct path *next_stripe(struct link *link, const struct path *path)
{
    do
        path = link->paths[(path->number + 1) % link->path_count];
    while (!is_stripe(link, path));
    return link->paths[path->number];
}

struct path *striping_choose(struct link *link, const struct frame *frame, int64_t now)
{
    struct path *path = link->first_path;
    if (link->stripes > 1 && frame->tries > 1)
        path = next_stripe(link, frame->path);
    else if (link->stripes > 1 && frame->header.bytes >= SMALLEST_STRIPED)
        path = soonest(link, frame->header.bytes, now);
    return path && !path->is_full ? path : NULL;
}

void striping_note_sent(struct path *path, int64_t bytes, int64_t now)
{
    if (bytes < SMALLEST_STRIPED)
        return;
    if (path->bytes_in_flight == 0)
        path->timed_at = now;
    path->bytes_in_flight += bytes;
}

void striping_note_lost(struct path *path, int64_t bytes)
{
    if (bytes >= SMALLEST_STRIPED)
        path->bytes_in_flight -= bytes;
}

void striping_note_arrived(struct path *path, int64_t bytes, int64_t now)
{
    if (bytes < SMALLEST_STRIPED)
        return;
    /* Frames that one acknowledgement covers belong to one sample, so a sample ends only when time has passed. */
    if (now > path->timed_at && (path->timed_for >= SAMPLE_TIME || path->timed_bytes >= 2 * MIB)) {
        double sample = (double)path->timed_bytes / (double)max64(path->timed_for, 1);
        path->speed = path->speed > 0 ? path->speed + (sample - path->speed) / 4 : sample;
        path->timed_bytes = path->timed_for = 0;
    }
    path->bytes_in_flight -= bytes;
    path->timed_bytes += bytes;
    path->timed_for += now - path->timed_at;
    path->timed_at = now;
}
