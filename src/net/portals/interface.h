/* The Portals library, and this process's matching interface with physical addresses. */
#pragma once
#include "net/fabric/fabric.h"

#include <portals4.h>
#include <string.h>

// clang-format off
#define PORTALS_FUNCTIONS(F) \
    F(Init) F(Fini) F(NIInit) F(NIFini) F(GetPhysId) F(EQAlloc) F(EQGet) F(PTAlloc) \
    F(MDBind) F(MDRelease) F(MEAppend) F(MEUnlink) F(Put) F(Get)
// clang-format on

INTERNAL struct portals {
#define DECLARE(name) __typeof__(Ptl##name) *name;
    PORTALS_FUNCTIONS(DECLARE)
#undef DECLARE
    ptl_handle_ni_t interface;
    ptl_handle_eq_t events;
    ptl_ni_limits_t limits;
} ptl;

/* What a struct device_address holds. */
struct portals_address {
    ptl_process_t process;
    ptl_pt_index_t for_puts, for_gets;
};

INTERNAL struct portals_address portals_own_address;

static inline struct portals_address portals_address_of(const struct fabric_path *path)
{
    struct portals_address address;
    memcpy(&address, &path->address, sizeof address);
    return address;
}

/* Explains a failure and returns false. */
bool interface_open(void);
void interface_close(void);
/* `space` must last as long as the descriptor. It is bound as a list of one, because that is registered once, whereas
 * the reference implementation registers plain memory anew for each operation, and runs out. */
bool interface_bind(ptl_iovec_t *space, ptl_handle_md_t *descriptor);

/* puts.c */
bool puts_open(void);
/* Before the interface closes. */
void puts_close(void);
bool puts_register(struct parcel *parcel);
void puts_release(struct parcel *parcel);
bool puts_send(struct parcel *parcel);
void puts_on_sent(const ptl_event_t *event, int64_t now);
void puts_on_arrival(const ptl_event_t *event);
/* Sends the receipt that is owed, and ends the puts that have one or have waited too long. */
void puts_settle(int64_t now);

/* gets.c */
bool gets_expose(struct piece *piece, const void *payload);
void gets_withdraw(struct piece *piece);
enum device_answer gets_read(struct piece *piece);
void gets_on_reply(const ptl_event_t *event);
void gets_stop(void);
/* After the interface has closed. */
void gets_free(void);
