#include "dynamic/port.h"

#include "base/clock.h"
#include "base/random.h"
#include "boot/job.h"
#include "dynamic/time_limit.h"
#include "generated/dynamic.h"
#include "net/libraries.h"
#include "net/net.h"
#include "object/error.h"
#include "p2p/helper.h"
#include "p2p/outbox.h"

enum verb { CALL, ANSWER, REFUSE, CONFIRM, HANG_UP };

/* Each end keeps one for a call. */
struct attempt {
    struct list link, in_callers;
    struct peer *peer;
    uint64_t id;
    bool is_client;
    enum verb last_word;
    const bool *is_hopeless;
};

struct acceptance {
    struct port *port;
    const bool *is_hopeless;
    struct attempt *caller; /* the first, or NULL, when has_news last looked */
};

static struct list ports = LIST_INIT(ports), attempts = LIST_INIT(attempts);

static void tell(struct peer *peer, uint64_t id, enum verb verb, const struct port_proof *proof)
{
    struct packet packet = {.kind = PACKET_PORT, .words = {id, verb}};
    outbox_send_control(peer, packet, proof, proof ? sizeof *proof : 0);
}

static struct attempt *attempt_begin(struct peer *peer, uint64_t id, bool is_client)
{
    struct attempt *attempt = must_allocate(sizeof *attempt);
    *attempt = (struct attempt){.peer = peer, .id = id, .is_client = is_client, .last_word = CALL};
    list_init(&attempt->in_callers);
    list_append(&attempts, &attempt->link);
    return attempt;
}

static void attempt_end(struct attempt *attempt)
{
    list_unlink(&attempt->link);
    list_remove(&attempt->in_callers);
    free(attempt);
}

static struct port *port_with(const struct port_proof *proof, uint64_t challenge)
{
    list_for_each (port, &ports, struct port, link) {
        struct port_proof expected = port_prove(&port->secret, challenge);
        if (libraries.compare_secrets(expected.bytes, proof->bytes) == 0)
            return port;
    }
    return NULL;
}

static void on_call(struct peer *peer, uint64_t id, const struct port_proof *proof)
{
    struct port *port = port_with(proof, id);
    if (port)
        list_append(&port->callers, &attempt_begin(peer, id, false)->in_callers);
    else
        tell(peer, id, REFUSE, NULL);
}

static void on_packet(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    uint64_t id = packet->words[0], verb = packet->words[1];
    if (verb == CALL && bytes == sizeof(struct port_proof))
        on_call(peer, id, payload);
    bool is_for_client = verb == ANSWER || verb == REFUSE;
    list_for_each (attempt, &attempts, struct attempt, link) {
        if (attempt->peer != peer || attempt->id != id || attempt->is_client != is_for_client)
            continue;
        attempt->last_word = verb;
        if (verb == HANG_UP && list_is_linked(&attempt->in_callers))
            attempt_end(attempt);
    }
}

AT_LOAD void handle_port_packets(void)
{
    packet_handlers[PACKET_PORT] = on_packet;
}

struct port *port_open(bool is_on_network)
{
    if (!libraries_load() || ((is_on_network || !guests_own_contact()->door) && !remote_open()))
        return NULL;
    struct port *port = must_allocate(sizeof *port);
    random_fill(&port->secret, sizeof port->secret);
    port_name_write(port->name, &port->secret, guests_own_contact());
    list_init(&port->callers);
    list_append(&ports, &port->link);
    struct key key = port_key(&port->secret);
    net_admit(&key);
    /* A wrong call is refused at once, even while the application computes. */
    helper_hold();
    return port;
}

struct port *port_find(const char *name)
{
    struct port_address address;
    if (!port_name_read(name, &address))
        return NULL;
    struct port_proof proof = port_prove(&address.secret, 1);
    struct port *port = port_with(&proof, 1);
    if (!port)
        explain("the port is not open in this process");
    return port;
}

void port_close(struct port *port)
{
    list_for_each (caller, &port->callers, struct attempt, in_callers) {
        tell(caller->peer, caller->id, REFUSE, NULL);
        attempt_end(caller);
    }
    net_stop_admitting(port_key(&port->secret).id);
    list_unlink(&port->link);
    helper_drop();
    port->is_closed = true;
    wait_recheck_conditions();
    if (port->accept_count == 0)
        free(port);
}

/* A link is patient with a peer that it has known, but here a refusal that lasts means that the owner has ended. */
static bool is_never_answered(const struct link *link)
{
    bool is_refused = false;
    for (int i = 0; link && !link->was_up && i < link->path_count; i++)
        is_refused |= link->paths[i]->was_refused;
    return is_refused && link->out_of_reach_for >= 3 * SECOND;
}

static bool is_lost(const struct peer *peer)
{
    return peer->failure_reason || peer_is_gone(peer) || is_never_answered(peer->link);
}

static bool has_reply(void *subject)
{
    const struct attempt *attempt = subject;
    return attempt->last_word != CALL || is_lost(attempt->peer) || (attempt->is_hopeless && *attempt->is_hopeless);
}

static bool has_news(void *subject)
{
    struct acceptance *acceptance = subject;
    struct list *callers = &acceptance->port->callers;
    acceptance->caller = list_is_empty(callers) ? NULL : list_first(callers, struct attempt, in_callers);
    return acceptance->caller || acceptance->port->is_closed || (acceptance->is_hopeless && *acceptance->is_hopeless);
}

static bool answer(struct attempt *caller, const bool *is_hopeless, struct pairing *pairing)
{
    list_remove(&caller->in_callers);
    caller->is_hopeless = is_hopeless;
    tell(caller->peer, caller->id, ANSWER, NULL);
    wait_at_most(NO_TIME_LIMIT, has_reply, caller, "a client to confirm its connection");
    bool is_confirmed = caller->last_word == CONFIRM;
    *pairing = (struct pairing){caller->peer->process, caller->id};
    attempt_end(caller);
    return is_confirmed;
}

int port_accept(struct port *port, double seconds, const bool *is_hopeless, struct pairing *pairing)
{
    struct acceptance acceptance = {port, is_hopeless};
    bool is_paired = false;
    port->accept_count++;
    while (!is_paired && wait_at_most(seconds, has_news, &acceptance, "a client to connect") && acceptance.caller)
        is_paired = answer(acceptance.caller, is_hopeless, pairing);
    bool is_closed = port->is_closed;
    if (--port->accept_count == 0 && is_closed)
        free(port);
    if (is_paired)
        return MPI_SUCCESS;
    return is_closed ? fail(MPI_ERR_PORT, "another thread closed the port")
                     : fail(MPI_ERR_PORT, "no client connected to the port within %g s", seconds);
}

/* Explains a failure and returns false. */
static bool prepare_to_reach(const struct port_address *address)
{
    if (address->owner.job == job.id)
        return address->owner.job_size == job.size || explain("the name of the port is damaged");
    if (contacts_share_memory(guests_own_contact(), &address->contact))
        return true;
    return address->contact.card.address_count > 0
               ? remote_open()
               : explain("the port can be reached only on its own host, and by its own user");
}

int port_call(const char *name, double seconds, struct pairing *pairing)
{
    struct port_address address;
    if (!port_name_read(name, &address) || !prepare_to_reach(&address))
        return fail_as_explained(MPI_ERR_PORT);
    struct key key = port_key(&address.secret);
    struct peer *owner = guests_note_contact(process_number(address.owner), &address.contact, &key);
    struct attempt *attempt = attempt_begin(owner, random_word() | 1, true);
    *pairing = (struct pairing){owner->process, attempt->id};
    struct port_proof proof = port_prove(&address.secret, attempt->id);
    tell(owner, attempt->id, CALL, &proof);
    wait_at_most(seconds, has_reply, attempt, "a server to accept its connection");
    enum verb reply = attempt->last_word;
    attempt_end(attempt);
    tell(owner, pairing->id, reply == ANSWER ? CONFIRM : HANG_UP, NULL);
    if (reply == ANSWER)
        return MPI_SUCCESS;
    if (reply == REFUSE)
        return fail(MPI_ERR_PORT, "the port has been closed, or its name is wrong");
    bool is_out_of_reach = is_lost(owner) || (owner->link && !owner->link->was_up);
    guest_stop_trying(owner);
    if (is_out_of_reach)
        return fail(MPI_ERR_PORT,
                    "the port has been closed, or the process that opened it has ended or is unreachable");
    return fail(MPI_ERR_PORT,
                "no one accepted the connection to the port within %g s; the info key \"timeout\" or "
                "FERRY_CONNECT_TIMEOUT allows longer",
                seconds);
}

int ferry_open_port(struct info *info, char *port_name)
{
    (void)info;
    struct port *port = port_open(true);
    if (!port)
        return fail_as_explained(MPI_ERR_PORT);
    memcpy(port_name, port->name, strlen(port->name) + 1);
    return MPI_SUCCESS;
}

int ferry_close_port(const char *port_name)
{
    struct port *port = port_find(port_name);
    if (!port)
        return fail_as_explained(MPI_ERR_PORT);
    port_close(port);
    return MPI_SUCCESS;
}
