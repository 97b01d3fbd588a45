#include "p2p/credit.h"

#include "base/settings.h"
#include "boot/job.h"
#include "p2p/outbox.h"

int64_t credit_window;

struct budget budget = {.refused = LIST_INIT(budget.refused)};

static void on_grant(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)payload, (void)bytes;
    peer->credit += (int64_t)packet->words[0];
    peer->is_refusing = peer->has_asked_for_credit = false;
}

static void on_refuse(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)packet, (void)payload, (void)bytes;
    peer->is_refusing = true;
}

static void on_ask(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)packet, (void)payload, (void)bytes;
    credit_settle(peer);
}

void credit_ask(struct peer *peer)
{
    if (!peer->has_asked_for_credit)
        outbox_send_control(peer, (struct packet){.kind = PACKET_ASK}, NULL, 0);
    peer->has_asked_for_credit = true;
}

void credit_init(void)
{
    /* All the windows together add a quarter to the budget, unless there are very many. */
    credit_window = clamp64(settings.unexpected_budget / 4 / job.size, 16 * KIB, 8 * MIB);
    packet_handlers[PACKET_ASK] = on_ask;
    packet_handlers[PACKET_GRANT] = on_grant;
    packet_handlers[PACKET_REFUSE] = on_refuse;
}

static void grant(struct peer *peer)
{
    outbox_send_control(peer, (struct packet){.kind = PACKET_GRANT, .words = {peer->owed_credit}}, NULL, 0);
    peer->owed_credit = 0;
}

void credit_settle(struct peer *peer)
{
    if (list_is_linked(&peer->in_refused))
        return;
    if (budget.kept_bytes < settings.unexpected_budget) {
        grant(peer);
        return;
    }
    meter_note_event(EVENT_PEER_OVER_BUDGET, peer->process, 0, budget.kept_bytes);
    list_append(&budget.refused, &peer->in_refused);
    outbox_send_control(peer, (struct packet){.kind = PACKET_REFUSE}, NULL, 0);
}

void credit_reconsider_refusals(void)
{
    if (budget.kept_bytes > settings.unexpected_budget / 8 * 7)
        return;
    list_for_each (peer, &budget.refused, struct peer, in_refused) {
        list_remove(&peer->in_refused);
        grant(peer);
    }
}

void credit_raise_budget(void)
{
    if (!list_is_empty(&budget.refused)) {
        settings.unexpected_budget = 2 * max64(settings.unexpected_budget, budget.kept_bytes);
        credit_reconsider_refusals();
    }
    outbox_finish_refused_sends();
}
