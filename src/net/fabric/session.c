/* A path is up while its two ends share a session.
 *
 *   dialler -> hello      listener -> welcome      dialler -> confirmation, or any other message of the session
 *
 * The listener cannot speak first, so its challenge stands on its card, and a hello can be replayed. That gains
 * nothing: the welcome goes to the address that the proof covers, and only its answer starts a session. */
#include "net/fabric/parts.h"

#include "base/random.h"
#include "base/settings.h"
#include "net/net.h"

#define GOODBYE_TIME (50 * MILLISECOND)
#define BUSY_NAP (100 * MICROSECOND)
#define IDLE_NAP MILLISECOND

/* What stands in card.fabric. */
struct fabric_card {
    uint64_t kind; /* 0 without a fabric */
    uint64_t largest_message;
    uint8_t nonce[NONCE_SIZE];
    struct device_address address;
};

struct greeting {
    struct welcome welcome;
    uint64_t session;
    int64_t number; /* the listener's for the dialler; a hello has the converse in its label */
};

_Static_assert(sizeof(struct fabric_card) <= sizeof((struct card *)0)->fabric, "it fits the card");
_Static_assert(sizeof(struct label) + sizeof(struct hello) <= SMALLEST_MESSAGE_LIMIT, "a hello fits any device");

const struct device *fabric_device;
bool fabric_is_closing;
static struct fabric_card own_card;
static struct challenge own_challenge;
static int64_t nap = BUSY_NAP;

int64_t fabric_message_limit(uint64_t allowed, bool pins_buffers)
{
    int64_t wish =
        MESSAGE_HEADERS + min64(settings.fabric_fragment, pins_buffers ? USUAL_LENT_PAYLOAD : LARGEST_PAYLOAD);
    return allowed < (uint64_t)wish ? (int64_t)allowed : wish;
}

void fabric_open(const struct device *device, uint64_t kind, const struct device_address *address, struct card *own)
{
    fabric_device = device;
    handshake_challenge(&own_challenge);
    own_card = (struct fabric_card){.kind = kind | 1, .largest_message = device->largest_message, .address = *address};
    memcpy(own_card.nonce, own_challenge.nonce, NONCE_SIZE);
    memcpy(own->fabric, &own_card, sizeof own_card);
}

void fabric_linger(bool (*poll)(int64_t now))
{
    fabric_is_closing = true;
    for (int64_t end = clock_now() + GOODBYE_TIME; !list_is_empty(&fabric_posted_parcels) && clock_now() < end;)
        if (!poll(clock_now()))
            clock_sleep(BUSY_NAP);
}

void fabric_close(void)
{
    fabric_is_closing = false;
    pieces_close();
    parcels_close();
}

void fabric_add_paths(struct link *link, const struct card *theirs)
{
    struct fabric_card card;
    memcpy(&card, theirs->fabric, sizeof card);
    if (card.kind != own_card.kind || card.largest_message < SMALLEST_MESSAGE_LIMIT)
        return;
    struct fabric_path *path = must_allocate(fabric_device->path_size);
    int64_t room = min64((int64_t)card.largest_message, fabric_device->largest_message) - MESSAGE_HEADERS;
    path->path.rail = fabric_device->rail;
    path->path.class = PATH_FABRIC;
    path->path.largest_copied = min64(room & ~7, USUAL_COPIED_PAYLOAD);
    path->path.largest_lent = min64(room & ~7, LARGEST_PAYLOAD);
    path->address = card.address;
    path->challenge = own_challenge;
    memcpy(path->challenge.nonce, card.nonce, NONCE_SIZE);
    list_init(&path->parked);
    list_init(&path->offers);
    list_init(&path->waiting);
    list_init(&path->reading);
    if (fabric_device->add_path(path))
        link_add_path(link, &path->path);
    else
        free(path);
}

static uint64_t session_in(const struct hello *hello)
{
    uint64_t session;
    memcpy(&session, hello->challenge.nonce, sizeof session);
    return session | 1;
}

void fabric_dial(struct path *base)
{
    struct fabric_path *path = fabric_path_of(base);
    struct hello hello;
    handshake_hello(base, &path->challenge, &hello, &path->expected);
    path->dialled = session_in(&hello);
    parcels_send_greeting(path, (struct label){.process = base->link->process, .kind = MESSAGE_HELLO}, &hello,
                          sizeof hello);
}

void fabric_hang_up(struct path *base)
{
    struct fabric_path *path = fabric_path_of(base);
    path->session.own = path->dialled = 0;
    pieces_abandon(path);
    parcels_abandon(path);
}

static void start_session(struct fabric_path *path, struct session session)
{
    fabric_hang_up(&path->path);
    path->session = session;
    path->offered.own = 0;
    path->sent_count = path->received_count = 0;
    path_on_up(&path->path);
}

static struct label label_for(const struct session *session, enum message_kind kind)
{
    return (struct label){.session = session->theirs, .process = session->number_there, .kind = kind};
}

static void take_hello(const struct label *label, const struct hello *hello)
{
    struct greeting greeting = {0};
    struct path *base = handshake_admit(&own_challenge, hello, &greeting.welcome);
    if (!base || base->rail != fabric_device->rail)
        return;
    struct fabric_path *path = fabric_path_of(base);
    if (path->dialled && net_precedes(base->link))
        return;
    path->dialled = 0;
    path->offered = (struct session){random_word() | 1, session_in(hello), label->process};
    greeting.session = path->offered.own;
    greeting.number = base->link->process;
    parcels_send_greeting(path, label_for(&path->offered, MESSAGE_WELCOME), &greeting, sizeof greeting);
}

static void take_welcome(struct fabric_path *path, const struct greeting *greeting)
{
    if (!handshake_is_welcome(&greeting->welcome, &path->expected))
        return;
    struct session session = {path->dialled, greeting->session, (int32_t)greeting->number};
    start_session(path, session);
    parcels_send_greeting(path, label_for(&session, MESSAGE_CONFIRMATION), NULL, 0);
}

static void take_frame(struct fabric_path *path, const struct label *label, int64_t size)
{
    const struct frame_header *header = (const struct frame_header *)(label + 1);
    if (size < MESSAGE_HEADERS || !path_check_header(&path->path, header))
        return;
    if ((int16_t)(label->count - path->received_count) >= 0)
        path->received_count = label->count + 1;
    size -= MESSAGE_HEADERS;
    if (likely(label->kind == MESSAGE_FRAME && size == header->bytes))
        path_on_frame(&path->path, header, header + 1);
    else if (label->kind == MESSAGE_OFFER && size == sizeof(struct offer))
        pieces_take_offer(path, header, (const struct offer *)(header + 1));
}

static struct fabric_path *path_named_in(const struct label *label)
{
    if (fabric_is_closing || label->process < 0 || !label->session)
        return NULL;
    const struct link *link = net_link_if_known(label->process);
    for (int i = link ? link->path_count - 1 : -1; i >= 0; i--)
        if (link->paths[i]->rail == fabric_device->rail)
            return fabric_path_of(link->paths[i]);
    return NULL;
}

void fabric_on_message(const void *message, int64_t size)
{
    const struct label *label = message;
    int64_t body_size = size - (int64_t)sizeof *label;
    nap = BUSY_NAP;
    if (body_size < 0 || fabric_is_closing)
        return;
    if (unlikely(label->kind == MESSAGE_HELLO && body_size == sizeof(struct hello))) {
        take_hello(label, (const struct hello *)(label + 1));
        return;
    }
    struct fabric_path *path = path_named_in(label);
    if (!path)
        return;
    if (unlikely(label->session == path->offered.own))
        start_session(path, path->offered);
    if (likely(label->session == path->session.own))
        take_frame(path, label, size);
    else if (label->session == path->dialled && label->kind == MESSAGE_WELCOME && body_size == sizeof(struct greeting))
        take_welcome(path, (const struct greeting *)(label + 1));
}

bool fabric_is_early(const void *message, int64_t size)
{
    const struct label *label = message;
    const struct fabric_path *path = size >= MESSAGE_HEADERS ? path_named_in(label) : NULL;
    return path && label->session == path->session.own && (int16_t)(label->count - path->received_count) > 0;
}

/* A device knows nothing of the other host. But a process that leaves a TCP connection unanswered, after its kernel
 * has accepted it, is busy or stopped, and its silence here is no fault of the fabric. */
enum rail_health fabric_health(struct path *path)
{
    for (int i = 0; path->state == PATH_UP && i < path->link->path_count; i++) {
        struct path *other = path->link->paths[i];
        if (other->state == PATH_DIALING && other->rail->health(other) == HOST_ANSWERS)
            return HOST_ANSWERS;
    }
    return HOST_UNKNOWN;
}

bool fabric_poll(int64_t now)
{
    bool has_sent = parcels_retry(now);
    return pieces_advance(now) || has_sent;
}

/* Naps lengthen only as the last message recedes, since one that receives a stream has nothing posted. */
int64_t fabric_nap(void)
{
    bool is_busy = !list_is_empty(&fabric_posted_parcels) || fabric_has_pieces();
    return nap = is_busy ? BUSY_NAP : min64(nap + nap / 8, IDLE_NAP);
}

int64_t fabric_longest_sleep(void)
{
    return min64(parcels_next_retry() - clock_now(), pieces_longest_sleep());
}
