/* This process's links to others, over the rails that it has opened. */
#pragma once
#include "boot/process.h"
#include "net/link.h"

INTERNAL struct net {
    bool is_open;
    struct card card; /* this process's own */
    struct link_host host;
    struct link **links; /* by process number */
    int capacity;
    int64_t polled_at;
} net;

/* Checks the settings that concern the network, without opening it. Explains a bad one and returns false. */
bool net_check_settings(void);

/* Whether FERRY_TRANSPORTS lets ranks on one host share memory. */
bool net_allows_shared_memory(void);

/* Whether FERRY_TRANSPORTS names the rail, and does not merely leave the choice to Ferry. */
bool net_was_asked_for(const struct rail *rail);

/* Starts listening, and fills in the card. Explains a failure and returns false. */
bool net_open(const struct link_handlers *handlers);

/* Says goodbye on every link. What is not acknowledged by now is lost. */
void net_close(void);

/* Lets processes of other jobs connect if they hold the key. The job's own key admits anyone. */
void net_admit(const struct key *key);
void net_stop_admitting(uint64_t key_id);

struct key net_job_key(void);

/* Returns NULL unless the key is the job's own or admitted. */
const struct key *net_find_key(uint64_t id);

static inline struct link *net_link_if_known(int process)
{
    return process < net.capacity ? net.links[process] : NULL;
}

/* Returns the link to a process, and makes it if there is none. It connects when it is first used, with a key that
 * the other end admits. A process that dials this one gets its link without any call here. */
struct link *net_link(int process, const struct card *card, const struct key *key);

/* An order that both ends agree on. When both dial a path at once, the attempt of the one that precedes is kept. */
bool net_precedes(const struct link *link);

/* A round of progress begins with net_poll, which also runs the watches, and ends with net_flush. Between the two,
 * small packets gather. Returns whether anything moved. */
bool net_poll(void);
void net_flush(void);

/* Returns how long the process may sleep, at most `wish`. */
int64_t net_prepare_to_sleep(int64_t wish);

/* Whether nothing is queued, unacknowledged or half received. */
bool net_is_quiet(void);

/* From now on, asks for acknowledgements at once, and takes a peer that no longer listens to have left. */
void net_begin_closing(void);
