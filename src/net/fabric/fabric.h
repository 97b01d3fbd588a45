/* A rail over a device that carries messages without connections, and reads remote memory. libfabric and Portals 4
 * are such devices, and a process opens at most one.
 *
 * session.c makes paths out of messages, parcels.c sends frames as messages, and pieces.c moves lent frames by RDMA. */
#pragma once
#include "net/handshake.h"

enum { DEVICE_ADDRESS_SIZE = 80 };

struct device_address {
    uint8_t bytes[DEVICE_ADDRESS_SIZE];
};

/* Begins every message. */
struct label {
    uint64_t session; /* drawn by the receiver, so a message from a stranger or from an old session matches nothing */
    int32_t process;  /* the receiver's number for the sender */
    uint16_t count;   /* of the session's messages before this one */
    uint16_t kind;
};

enum { MESSAGE_HEADERS = sizeof(struct label) + sizeof(struct frame_header), SMALLEST_MESSAGE_LIMIT = 512 };

/* Memory as the device knows it. */
struct registration {
    union {
        void *pointer;
        uint64_t handle;
    };
    void *descriptor;
};

/* Room that the device may use while an operation is posted. */
struct device_scratch {
    void *words[8];
};

/* A message on its way out, in registered memory that is Ferry's own. */
struct parcel {
    struct device_scratch scratch;
    struct registration registration;
    struct list in_all, link;
    struct fabric_path *path;
    uint64_t session; /* in which it took a token, or 0 */
    int64_t size, capacity;
    _Alignas(16) char bytes[];
};

/* Where the payload of a lent frame can be read. */
struct offer {
    uint64_t key, offset;
    struct device_address address;
    uint64_t crc; /* of the rest */
};

/* A lent frame, at the end that offers it or at the end that reads it. */
struct piece {
    struct device_scratch scratch;
    struct registration registration;
    struct list link;
    struct fabric_path *path; /* NULL once it has hung up */
    struct offer offer;
    struct arrival arrival; /* the offering end uses only its header */
    bool is_reading;
};

struct session {
    uint64_t own, theirs; /* `own` is 0 for none */
    int32_t number_there;
};

/* The first member of the device's own record. */
struct fabric_path {
    struct path path;
    struct device_address address;

    struct challenge challenge; /* from their card */
    struct welcome expected;
    uint64_t dialled; /* this end's session in the hello that awaits its welcome, or 0 */
    struct session session, offered;
    uint16_t sent_count, received_count;

    int tokens_taken, parcels_out;
    struct list parked, in_parked; /* parcels that the device has refused so far */
    int64_t parked_at, retry_at;

    struct list offers, waiting, reading, in_busy; /* pieces */
    int offer_count, reading_count, rdma_faults;
    int64_t read_moved_at, rdma_resumes_at;
};

enum device_answer { DEVICE_TOOK_IT, DEVICE_IS_BUSY, DEVICE_FAILED };

/* None of these calls back. */
struct device {
    const struct rail *rail;
    size_t path_size;
    int64_t largest_message, largest_injected;
    int tokens_per_path, tokens;
    int64_t read_patience;
    int64_t bytes_read_at_once; /* from a path; at least one piece always is */

    /* Fills in the path's names, and returns false if the address is of no use. */
    bool (*add_path)(struct fabric_path *path);

    bool (*register_parcel)(struct parcel *parcel);
    void (*release_parcel)(struct parcel *parcel);
    /* Copies a message of up to `largest_injected` bytes, and reports no completion. */
    bool (*inject)(struct fabric_path *path, const void *message, int64_t size);
    /* Ends in fabric_on_sent. */
    bool (*send)(struct parcel *parcel);

    /* Opens the payload to remote reads, and fills in the offer. */
    bool (*expose)(struct piece *piece, const void *payload);
    void (*withdraw)(struct piece *piece);
    /* Ends in fabric_on_read, unless RDMA is stopped first. */
    enum device_answer (*read)(struct piece *piece);
    /* Calls fabric_for_each_posted_piece to release them all, and touches none of their memory afterwards. */
    void (*stop_rdma)(void);
};

/* The parcels that the device has taken, oldest first. */
INTERNAL struct list fabric_posted_parcels;

/* Around calls in which a device's library may install signal handlers, or start threads that would get signals. */
void fabric_shield_signals(void);
void fabric_restore_signals(void);

/* The largest message to use on a device that allows this much. Any piece may have to go as a message, so every
 * receive buffer is this large, and it is kept smaller where they are pinned. */
int64_t fabric_message_limit(uint64_t allowed, bool pins_buffers);

/* For the device's rail. Processes get a path if their `kind` is the same. */
void fabric_open(const struct device *device, uint64_t kind, const struct device_address *address, struct card *own);
/* Polls for a moment, so that the goodbyes leave. The paths are gone by now, and completions only give parcels back. */
void fabric_linger(bool (*poll)(int64_t now));
void fabric_for_each_parcel(void (*release)(struct parcel *parcel));
/* Frees the parcels, which the device must have released and let go of. */
void fabric_close(void);

void fabric_add_paths(struct link *link, const struct card *theirs);
void fabric_dial(struct path *path);
void fabric_hang_up(struct path *path);
enum rail_answer fabric_send(struct path *path, const struct frame_header *header, const void *payload);
void fabric_recall(struct path *path, uint64_t sequence, const void *copy);
void fabric_divert(struct path *path, struct arrival *arrival);
enum rail_health fabric_health(struct path *path);

#define FABRIC_RAIL_OPERATIONS                                                                          \
    .add_paths = fabric_add_paths, .dial = fabric_dial, .hang_up = fabric_hang_up, .send = fabric_send, \
    .recall = fabric_recall, .divert = fabric_divert, .health = fabric_health

/* Retries what the device refused, and starts and ends reads. Returns whether anything moved. */
bool fabric_poll(int64_t now);
int64_t fabric_longest_sleep(void);
/* How long to sleep where the device cannot wake a sleeper. */
int64_t fabric_nap(void);

/* The message is aligned to 8 bytes, and may be damaged or a stranger's. */
void fabric_on_message(const void *message, int64_t size);
/* Whether it has overtaken another message of its session. */
bool fabric_is_early(const void *message, int64_t size);
/* `trouble` is NULL on success, and otherwise must last. */
void fabric_on_sent(struct parcel *parcel, const char *trouble);
/* Whether or not it worked: the checksum tells. */
void fabric_on_read(struct piece *piece);

bool fabric_has_pieces(void);
void fabric_for_each_posted_piece(void (*release)(struct piece *piece));
