#include "net/net.h"

#include "base/clock.h"
#include "base/local_socket.h"
#include "base/say.h"
#include "base/settings.h"
#include "boot/job.h"
#include "net/addresses.h"
#include "net/libraries.h"
#include "net/ofi/ofi.h"
#include "net/portals/portals.h"
#include "net/tcp.h"

#include <stdio.h>
#include <unistd.h>

/* A system call in every round would slow the rings, and the connection that is polled directly. */
#define WATCH_PERIOD (2 * MICROSECOND)
/* Beside a fabric, sockets that have been silent for a while only stand by. */
#define STANDBY_PERIOD (32 * MICROSECOND)
#define SILENCE_BEFORE_STANDBY (10 * MILLISECOND)

struct net net;

/* TCP is always opened, since only it can tell a stopped process from a dead host. One fabric may join it. */
static const struct rail *const rails[] = {&tcp_rail, &ofi_rail, &portals_rail};
static bool is_wanted[ARRAY_LENGTH(rails)];
static bool allows_shared_memory, is_automatic;

static const struct rail *open_rails[ARRAY_LENGTH(rails)];
static int open_count;

static struct key job_key, *guest_keys;
static int guest_count;

static bool choose_transport(const char *name)
{
    if (strcasecmp(name, "shm") == 0)
        return allows_shared_memory = true;
    if (strcasecmp(name, "auto") == 0)
        return allows_shared_memory = is_automatic = true;
    char known[64] = "auto, shm";
    for (size_t i = 0; i < ARRAY_LENGTH(rails); i++) {
        if (strcasecmp(name, rails[i]->name) == 0)
            return is_wanted[i] = true;
        snprintf(known + strlen(known), sizeof known - strlen(known), ", %s", rails[i]->name);
    }
    return explain("FERRY_TRANSPORTS has \"%s\", which is none of: %s", name, known);
}

bool net_check_settings(void)
{
    char name[SETTING_ITEM_SIZE];
    for (const char *list = settings.transports; settings_next_item(&list, name);)
        if (!choose_transport(name))
            return false;
    return addresses_check_choice(settings.interfaces) && tcp_check_settings();
}

bool net_allows_shared_memory(void)
{
    return allows_shared_memory;
}

bool net_was_asked_for(const struct rail *rail)
{
    for (size_t i = 0; i < ARRAY_LENGTH(rails); i++)
        if (rails[i] == rail)
            return is_wanted[i];
    return false;
}

static void close_rails(void)
{
    while (open_count > 0)
        open_rails[--open_count]->close();
}

static bool open_rail(const struct rail *rail)
{
    if (!rail->open(&net.card)) {
        rail->close();
        return false;
    }
    open_rails[open_count++] = rail;
    return true;
}

/* The ranks of a job most likely fail alike, so one speaks for all. */
static void open_fabric(void)
{
    const struct rail *fabric = NULL;
    for (size_t i = 1; i < ARRAY_LENGTH(rails) && !fabric; i++)
        fabric = is_wanted[i] ? rails[i] : NULL;
    if (!fabric && is_automatic && ofi_has_hardware())
        fabric = &ofi_rail;
    if (fabric && !open_rail(fabric) && job.rank == 0)
        say("cannot open the %s rail, so TCP is used instead: %s", fabric->name, explanation());
}

bool net_open(const struct link_handlers *handlers)
{
    if (!libraries_load())
        return false;
    net.host = (struct link_host){.clock = clock_now,
                                  .handlers = *handlers,
                                  .peer_timeout = settings.peer_timeout * SECOND,
                                  .resend_budget = settings.resend_budget};
    link_host_init(&net.host);
    net.card = (struct card){0};
    gethostname(net.card.host, sizeof net.card.host - 1);
    net.card.network = local_network_id();
    if (!open_rail(&tcp_rail))
        return false;
    open_fabric();
    return net.is_open = true;
}

void net_close(void)
{
    for (int process = 0; process < net.capacity; process++) {
        if (net.links[process]) {
            link_say_goodbye(net.links[process]);
            link_destroy(net.links[process]);
        }
    }
    close_rails();
    free(net.links);
    net.links = NULL;
    net.capacity = 0;
    net.is_open = false;
}

struct key net_job_key(void)
{
    job_key.id = job.id;
    memcpy(job_key.secret, job.secret, sizeof job_key.secret);
    return job_key;
}

const struct key *net_find_key(uint64_t id)
{
    if (id == net_job_key().id)
        return &job_key;
    for (int i = 0; i < guest_count; i++)
        if (guest_keys[i].id == id)
            return &guest_keys[i];
    return NULL;
}

void net_admit(const struct key *key)
{
    if (net_find_key(key->id))
        return;
    guest_keys = must_reallocate(guest_keys, (guest_count + 1) * sizeof *guest_keys);
    guest_keys[guest_count++] = *key;
}

void net_stop_admitting(uint64_t key_id)
{
    for (int i = guest_count - 1; i >= 0; i--)
        if (guest_keys[i].id == key_id)
            guest_keys[i] = guest_keys[--guest_count];
}

static void make_room_for(int process)
{
    int capacity = (int)max64(job.size, 2 * (int64_t)process);
    net.links = must_reallocate(net.links, capacity * sizeof(struct link *));
    memset(net.links + net.capacity, 0, (capacity - net.capacity) * sizeof(struct link *));
    net.capacity = capacity;
}

struct link *net_link(int process, const struct card *card, const struct key *key)
{
    if (process >= net.capacity)
        make_room_for(process);
    if (net.links[process])
        return net.links[process];
    struct link *link = net.links[process] = link_create(&net.host);
    struct card theirs = *card;
    theirs.address_count = min64(theirs.address_count, CARD_ADDRESSES);
    link->process = process;
    link->name = process_name(process);
    link->is_neighbouring_job = link->name.job != job.id && theirs.network == net.card.network;
    link->key = *key;
    memcpy(link->host_name, theirs.host, sizeof link->host_name - 1);
    for (int i = 0; i < open_count; i++)
        open_rails[i]->add_paths(link, &theirs);
    return link;
}

bool net_precedes(const struct link *link)
{
    return link->name.job != job.id ? job.id < link->name.job : job.rank < link->name.rank;
}

bool net_poll(void)
{
    static int64_t watched_at, news_at;
    int64_t now = net.polled_at = clock_now();
    bool has_moved = false;
    /* What has gathered since the last round may be what the wait is for an answer to. */
    links_flush(&net.host);
    net.host.is_gathering = true;
    for (int i = 0; i < open_count; i++)
        has_moved |= open_rails[i]->poll(now);
    /* News is acted on first, but cannot put the watches off for long. Timers come after all that has arrived. */
    bool is_standing_by = open_count > 1 && now - news_at > SILENCE_BEFORE_STANDBY;
    int64_t period = (is_standing_by ? STANDBY_PERIOD : WATCH_PERIOD) * (has_moved ? 16 : 1);
    if (now - watched_at >= period || now >= net.host.deadline) {
        if (watch_dispatch())
            has_moved = true, news_at = now;
        watched_at = now;
    }
    if (unlikely(now >= net.host.deadline)) {
        bool was_quiet = net_is_quiet();
        links_run_timers(&net.host, now);
        has_moved |= net_is_quiet() != was_quiet;
    }
    return has_moved;
}

void net_flush(void)
{
    net.host.is_gathering = false;
    links_flush(&net.host);
}

int64_t net_prepare_to_sleep(int64_t wish)
{
    for (int i = 0; i < open_count; i++)
        wish = min64(wish, open_rails[i]->prepare_to_sleep());
    return clamp64(net.host.deadline - clock_now(), 0, max64(wish, 0));
}

bool net_is_quiet(void)
{
    return !net.is_open || links_are_quiet(&net.host);
}

void net_begin_closing(void)
{
    if (net.is_open)
        links_begin_closing(&net.host);
}
