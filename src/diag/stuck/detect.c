/* Finds out that the job can never move again.
 *
 * A token goes from rank to rank, and each passes it on only from within a wait in which nothing has happened for a
 * while, with all that it sent delivered. If it comes round a second time, and each rank is still in the same wait and
 * has received nothing, then at the moment between the two rounds all were waiting and no message was under way. A rank
 * that computes, is stopped or cannot be reached just keeps the token.
 *
 * The lowest rank that is left leads. It starts afresh when it hears that a rank has left which may have had the token,
 * and the older tokens are then dropped. */
#include "base/clock.h"
#include "base/say.h"
#include "base/settings.h"
#include "boot/job.h"
#include "boot/process.h"
#include "diag/stuck/describe.h"
#include "diag/stuck/publish.h"
#include "diag/stuck/report.h"
#include "p2p/credit.h"
#include "p2p/failure.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/vigil.h"

#include <stdio.h>
#include <unistd.h>

#define IDLE_BEFORE_PUBLISHING (100 * MILLISECOND)
#define IDLE_BEFORE_ASKING (1 * SECOND)
#define IDLE_BEFORE_WARNING (10 * SECOND)

enum round { NO_TOKEN, FIRST_LOOK, SECOND_LOOK, RAISE_BUDGETS, SEND_STATES, START_AFRESH };

enum finding {
    HAS_MOVED = 1,
    IS_OVER_BUDGET = 2,
    HAS_THREADS = 4,
    HAS_OUTSIDERS = 8,
    HAS_DEBUGGER = 16,
    HAS_UNANNOUNCED_FAILURE = 32,
};

static struct token {
    enum round round;
    unsigned findings;
    int describers;
    /* These stay when the token is passed on. */
    int leader;
    unsigned fresh_starts; /* by that leader */
} token;

static struct peer *passed_to;

static uint64_t activity, activity_at_first_look;
static int64_t idle_since, published_at, last_lull;

/* The leader's. */
static bool is_token_out, has_warned, has_raised_budgets;
static int64_t standstill_since, next_asking;
static struct rank_state *states;
static int64_t state_bytes;

static bool is_traced(void)
{
    char line[128];
    long tracer = 0;
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "TracerPid:", strlen("TracerPid:")) == 0)
            tracer = strtol(line + strlen("TracerPid:"), NULL, 10);
    if (status)
        fclose(status);
    return tracer != 0;
}

static unsigned own_findings(const struct waiter *waiter)
{
    bool knows_other_jobs = process_name(job.size).job != job.id;
    bool is_over_budget = !list_is_empty(&budget.refused) || outbox_has_refused_sends();
    return (activity != activity_at_first_look ? HAS_MOVED : 0) | (is_over_budget ? IS_OVER_BUDGET : 0) |
           (waiting.allows_threads ? HAS_THREADS : 0) |
           (waiter->is_open_ended || knows_other_jobs ? HAS_OUTSIDERS : 0) | (is_traced() ? HAS_DEBUGGER : 0) |
           (failures.count > 0 && !failures.are_announced ? HAS_UNANNOUNCED_FAILURE : 0);
}

static bool is_absent(const struct peer *peer)
{
    return peer->error || peer_is_gone(peer);
}

/* A neighbour that has finalized can come back with a session, for as long as its process lives. */
static bool may_return(const struct peer *peer)
{
    return !peer->error && channel_is_open(&peer->channel) && !vigil_has_exited(peer->channel.area);
}

static bool has_left(const struct peer *peer)
{
    return is_absent(peer) && !may_return(peer);
}

static struct peer *skip_to_next_in_ring(void)
{
    int rank = job.rank + 1;
    for (; rank < job.size && is_absent(peer_of(rank)); rank++)
        token.findings |= may_return(peer_of(rank)) ? HAS_MOVED : 0;
    return peer_of(token.findings & HAS_MOVED || rank == job.size ? token.leader : rank);
}

static void send_token(struct peer *peer, const struct token *sent)
{
    outbox_send_control(peer, (struct packet){.kind = PACKET_STANDSTILL}, sent, sizeof *sent);
}

static void visit(const struct waiter *waiter, int64_t now)
{
    if (token.round == FIRST_LOOK)
        activity_at_first_look = activity;
    else if (token.round == RAISE_BUDGETS)
        credit_raise_budget();
    else
        token.findings |= own_findings(waiter);
    if (token.round == SEND_STATES) {
        struct rank_state state;
        describe_rank(&state, waiter, now - idle_since);
        send_state(peer_of(token.leader), PACKET_RANK_STATE, &state);
        token.describers++;
    }
    passed_to = skip_to_next_in_ring();
    send_token(passed_to, &token);
    token.round = NO_TOKEN;
}

/* Only those that had a link to a rank on another host hear that it has left, so they tell the leader. */
static void mend_ring(void)
{
    int leader = token.leader;
    while (leader < job.rank && has_left(peer_of(leader)))
        leader++;
    if (leader > token.leader)
        token = (struct token){.leader = leader};
    else if (!passed_to || !has_left(passed_to))
        return;
    passed_to = NULL;
    send_token(peer_of(leader), &(struct token){START_AFRESH, .leader = leader});
}

static const char *reason_to_run_on(void)
{
    if (token.findings & HAS_DEBUGGER)
        return "a debugger is attached";
    if (token.findings & HAS_THREADS)
        return "another thread may still call MPI";
    if (token.findings & HAS_OUTSIDERS)
        return "another job may still send or connect";
    if (token.findings & HAS_UNANNOUNCED_FAILURE)
        return "others may yet find out that a rank has failed";
    return settings.end_stuck_jobs ? NULL : "FERRY_END_STUCK_JOBS is off";
}

static void report(void)
{
    const char *reason = reason_to_run_on();
    char *picture = draw_job(states, job.size, "ended");
    if (reason)
        dprintf(STDERR_FILENO,
                "ferry: warning: every rank is waiting, and the job may be stuck. It runs on, because %s.\n%s", reason,
                picture);
    else
        dprintf(STDERR_FILENO, "ferry: deadlock: every rank is waiting, and no message is under way.\n%s", picture);
    free(picture);
    if (!reason)
        job_abort(EXIT_FAILURE);
    has_warned = true;
}

/* The leader decides which round follows the one that has just ended. */
static enum round next_round(int64_t now)
{
    if (token.findings & HAS_MOVED || token.round == RAISE_BUDGETS) {
        standstill_since = 0;
        return NO_TOKEN;
    }
    if (token.round == FIRST_LOOK)
        return SECOND_LOOK;
    if (token.round == SEND_STATES) {
        report();
        return NO_TOKEN;
    }
    if (token.findings & IS_OVER_BUDGET) {
        if (!has_raised_budgets)
            say("the job waited for room for unexpected messages, so ranks now keep more of them than "
                "FERRY_UNEXPECTED_BUDGET allows. Receive sooner, or raise that setting.");
        has_raised_budgets = true;
        return RAISE_BUDGETS;
    }
    standstill_since = standstill_since ? standstill_since : now;
    if (reason_to_run_on() && (has_warned || now - standstill_since < IDLE_BEFORE_WARNING - IDLE_BEFORE_ASKING))
        return SECOND_LOOK;
    free(states);
    states = must_allocate(job.size * sizeof *states);
    state_bytes = 0;
    return SEND_STATES;
}

static void lead(const struct waiter *waiter, int64_t now)
{
    bool awaits_states = token.round == SEND_STATES && state_bytes < token.describers * (int64_t)sizeof *states;
    if (now < next_asking || (is_token_out && (token.round == NO_TOKEN || awaits_states)))
        return;
    enum round ended = token.round, round = is_token_out ? next_round(now) : FIRST_LOOK;
    token = (struct token){round, .leader = job.rank, .fresh_starts = token.fresh_starts};
    is_token_out = round != NO_TOKEN;
    if (round == NO_TOKEN || (round == SECOND_LOOK && ended == SECOND_LOOK))
        next_asking = now + (has_warned ? IDLE_BEFORE_WARNING : IDLE_BEFORE_ASKING / 2);
    if (is_token_out)
        visit(waiter, now);
}

static void on_lull(struct waiter *waiter, int64_t now)
{
    bool is_blocked = waiter == load_relaxed(&waiting.poller);
    /* A loop of tests is one wait, as long as its calls follow closely. */
    if (is_blocked ? !waiter->has_lulled : now - last_lull > 3 * SECOND)
        progress_activity++;
    waiter->has_lulled = true;
    last_lull = now;
    if (activity != progress_activity) {
        activity = progress_activity;
        idle_since = now;
    }
    if (now - idle_since >= IDLE_BEFORE_PUBLISHING && now - published_at >= IDLE_BEFORE_PUBLISHING) {
        struct rank_state state;
        describe_rank(&state, waiter, now - idle_since);
        publish_state(&state);
        published_at = now;
    }
    if (!is_blocked || !wait_is_settled() || (token.round <= FIRST_LOOK && now - idle_since < IDLE_BEFORE_ASKING))
        return;
    mend_ring();
    if (job.rank == token.leader)
        lead(waiter, now);
    else if (token.round != NO_TOKEN)
        visit(waiter, now);
}

static void on_lull_end(void)
{
    if (published_at)
        withdraw_state();
    published_at = 0;
}

static void on_token(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)peer, (void)packet;
    struct token arrived = {0};
    memcpy(&arrived, payload, min64(bytes, sizeof arrived));
    if (arrived.round == START_AFRESH) {
        token = (struct token){.leader = job.rank, .fresh_starts = token.fresh_starts + 1};
        is_token_out = false;
        standstill_since = 0;
    } else if (arrived.leader != token.leader ? arrived.leader > token.leader
                                              : arrived.fresh_starts >= token.fresh_starts) {
        token = arrived;
    }
    progress_activity--;
    waiting.next_lull = 0;
}

static void on_state(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    if (states && is_piece_of_state(peer, packet, bytes))
        memcpy((char *)&states[peer->process] + packet->words[0], payload, bytes);
    state_bytes += bytes;
    progress_activity--;
    waiting.next_lull = 0;
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_STANDSTILL] = on_token;
    packet_handlers[PACKET_RANK_STATE] = on_state;
    waiting.on_lull = on_lull;
    waiting.on_lull_end = on_lull_end;
}
