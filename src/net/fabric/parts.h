/* What session.c, parcels.c and pieces.c share. */
#pragma once
#include "base/clock.h"
#include "net/fabric/fabric.h"
#include "net/link.h"

enum message_kind {
    MESSAGE_HELLO,
    MESSAGE_WELCOME,
    MESSAGE_CONFIRMATION,
    MESSAGE_FRAME, /* a header and its payload */
    MESSAGE_OFFER, /* a header and a struct offer */
};

INTERNAL const struct device *fabric_device;
INTERNAL bool fabric_is_closing;

static inline struct fabric_path *fabric_path_of(struct path *path)
{
    return container_of(path, struct fabric_path, path);
}

/* parcels.c */
/* Sends a message of the handshake, which needs no token and may be dropped. */
void parcels_send_greeting(struct fabric_path *path, struct label label, const void *body, int64_t size);
enum rail_answer parcels_send(struct fabric_path *path, enum message_kind kind, const struct frame_header *header,
                              const void *body, int64_t size);
void parcels_abandon(struct fabric_path *path);
bool parcels_retry(int64_t now);
int64_t parcels_next_retry(void);
void parcels_close(void);

/* pieces.c */
void pieces_take_offer(struct fabric_path *path, const struct frame_header *header, const struct offer *offer);
void pieces_abandon(struct fabric_path *path);
bool pieces_advance(int64_t now);
int64_t pieces_longest_sleep(void);
void pieces_close(void);
