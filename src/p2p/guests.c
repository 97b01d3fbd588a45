#include "p2p/guests.h"

#include "base/random.h"
#include "boot/job.h"
#include "net/libraries.h"
#include "net/net.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/wait.h"
#include "shm/door.h"

struct guest {
    struct visit visit;
    struct task farewell;
    uint64_t door;     /* where it shares memory with this process... */
    struct card *card; /* ...and where it does not */
    struct key key;
};

static struct contact own;
static uint8_t private_key[crypto_box_SECRETKEYBYTES];
static bool is_receiving;

static struct guest *guest_of(struct peer *peer)
{
    if (!peer->guest) {
        peer->guest = must_allocate(sizeof *peer->guest);
        peer->guest->visit.process = peer->process;
    }
    return peer->guest;
}

static struct visit *visit_of(struct process_name name)
{
    bool is_guest = name.job != job.id && name.rank >= 0 && name.rank < name.job_size;
    struct peer *peer = is_guest ? peer_of(process_number(name)) : NULL;
    return peer && !peer->link && !peer->failure_reason ? &guest_of(peer)->visit : NULL;
}

static struct channel *channel_of(struct visit *visit)
{
    return &peer_of(visit->process)->channel;
}

/* Waits until progress has read what the guest left in its ring. */
static bool say_farewell(struct task *task)
{
    struct visit *visit = &container_of(task, struct guest, farewell)->visit;
    struct peer *peer = peer_of(visit->process);
    if (visit->is_greeted && channel_peek(&peer->channel)) {
        progress_add(task);
        return true;
    }
    if (!visit->is_greeted || !load_relaxed(&peer->channel.area->is_closed))
        peer_fail(peer, MPIX_ERR_PROC_FAILED, visit->is_greeted ? "it ended without MPI_Finalize" : "it has ended");
    door_end_visit(visit, &peer->channel);
    return true;
}

static void on_leave(struct visit *visit)
{
    struct guest *guest = container_of(visit, struct guest, visit);
    guest->farewell.run = say_farewell;
    progress_add(&guest->farewell);
}

const struct contact *guests_own_contact(void)
{
    static const struct door_handlers handlers = {visit_of, channel_of, on_leave};
    if (!is_receiving) {
        own = (struct contact){door_place(), net_allows_shared_memory() ? door_open(&handlers) : 0};
        wait_rouse_poller(); /* It may be asleep where no socket can wake it. */
    }
    is_receiving = true;
    if (net.is_open && own.card.address_count == 0) {
        own.card = net.card;
        random_fill(private_key, sizeof private_key);
        libraries.derive_public_key((uint8_t *)own.public_key, private_key);
    }
    return &own;
}

/* Both ends come to the same key, and someone who has read both contacts cannot. A public key of no worth leaves a
 * secret that no one else has. */
static void agree_on_key(struct key *key, const struct contact *contact)
{
    uint64_t id = own.public_key[0] ^ contact->public_key[0];
    if (key->id == id)
        return;
    key->id = id;
    if (libraries.agree_on_secret(key->secret, (const uint8_t *)contact->public_key, private_key) != 0)
        random_fill(key->secret, sizeof key->secret);
    net_admit(key);
}

struct peer *guests_note_contact(int process, const struct contact *contact, const struct key *port_key)
{
    struct peer *peer = peer_of(process);
    if (process < job.size)
        return peer;
    struct guest *guest = guest_of(peer);
    if (contacts_share_memory(guests_own_contact(), contact)) {
        guest->door = contact->door;
        return peer;
    }
    guest->card = must_reallocate(guest->card, sizeof *guest->card);
    *guest->card = contact->card;
    if (port_key)
        guest->key = *port_key;
    else
        agree_on_key(&guest->key, contact);
    return peer;
}

struct link *guest_connect(struct peer *peer)
{
    struct guest *guest = guest_of(peer);
    if (guest->card)
        return net_link(peer->process, guest->card, &guest->key);
    if (guest->door)
        door_dial(&guest->visit, guest->door);
    return NULL;
}

bool guest_is_neighbour(const struct peer *peer)
{
    return peer->guest && peer->guest->door;
}

bool guest_has_left(const struct peer *peer)
{
    return peer->guest && peer->guest->visit.has_left;
}

void guest_stop_trying(struct peer *peer)
{
    if (!peer->guest || !peer->link || peer->link->was_up)
        return;
    link_destroy(peer->link);
    peer->link = net.links[peer->process] = NULL;
}

static void count_if_for_guest(struct transfer *send, void *count)
{
    *(int *)count += send->peer->process >= job.size && !peer_is_gone(send->peer);
}

static bool have_taken_all(struct waiter *waiter)
{
    (void)waiter;
    int count = 0;
    transfer_visit_unanswered_sends(count_if_for_guest, &count);
    return count == 0 && outbox_is_flushed() && !door_owes_greeting();
}

void guests_close(void)
{
    if (!is_receiving)
        return;
    /* No barrier holds this process until a guest has the data of a send whose request was freed. */
    wait_until(have_taken_all, NULL, "another job to receive its last messages");
    store_release(&own_area->is_closed, true);
    door_close();
}
