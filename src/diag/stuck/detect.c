/* Finds out that the job can never move again.
 *
 * A token goes from rank to rank, and each passes it on only from within a wait in which nothing has happened for a
 * while, with all that it sent delivered. If it comes round a second time, and each rank is still in the same wait and
 * has received nothing, then at the moment between the two rounds all were waiting and no message was under way. A rank
 * that computes, is stopped or cannot be reached just keeps the token. */
#include "base/clock.h"
#include "base/say.h"
#include "base/settings.h"
#include "boot/job.h"
#include "boot/process.h"
#include "diag/stuck/describe.h"
#include "diag/stuck/report.h"
#include "p2p/credit.h"
#include "p2p/outbox.h"
#include "p2p/progress.h"
#include "p2p/vigil.h"

#include <stdio.h>
#include <unistd.h>

#define IDLE_BEFORE_PUBLISHING (100 * MILLISECOND)
#define IDLE_BEFORE_ASKING (1 * SECOND)
#define IDLE_BEFORE_WARNING (10 * SECOND)

enum round { NO_TOKEN, FIRST_LOOK, SECOND_LOOK, RAISE_BUDGETS, SEND_STATES };

enum finding {
    HAS_MOVED = 1,
    IS_OVER_BUDGET = 2,
    HAS_THREADS = 4,
    HAS_OUTSIDERS = 8,
    HAS_DEBUGGER = 16,
    DOUBTS = HAS_THREADS | HAS_OUTSIDERS | HAS_DEBUGGER,
};

static struct token {
    enum round round;
    unsigned findings;
    int describers;
} token;

static uint64_t activity, activity_at_first_look;
static int64_t idle_since, published_at, last_lull;

/* Rank 0's. */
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
           (waiter->is_open_ended || knows_other_jobs ? HAS_OUTSIDERS : 0) | (is_traced() ? HAS_DEBUGGER : 0);
}

static void send_state(const struct waiter *waiter, int64_t now)
{
    struct rank_state state;
    describe_rank(&state, waiter, now - idle_since);
    for (int64_t at = 0; at < (int64_t)sizeof state; at += WHOLE_PAYLOAD)
        outbox_send_control(peer_of(0), (struct packet){.words = {at}, .kind = PACKET_RANK_STATE}, (char *)&state + at,
                            min64((int64_t)sizeof state - at, WHOLE_PAYLOAD));
    token.describers++;
}

/* A neighbour that has finalized can come back with a session, for as long as its process lives. */
static bool may_return(const struct peer *peer)
{
    return !peer->error && channel_is_open(&peer->channel) && !vigil_has_exited(peer->channel.area);
}

static struct peer *skip_to_next_in_ring(void)
{
    int rank = job.rank + 1;
    for (; rank < job.size && (peer_of(rank)->error || peer_is_gone(peer_of(rank))); rank++)
        token.findings |= may_return(peer_of(rank)) ? HAS_MOVED : 0;
    return peer_of(token.findings & HAS_MOVED ? 0 : rank % job.size);
}

static void visit(const struct waiter *waiter, int64_t now)
{
    if (token.round == FIRST_LOOK)
        activity_at_first_look = activity;
    else if (token.round == RAISE_BUDGETS)
        credit_raise_budget();
    else
        token.findings |= own_findings(waiter);
    if (token.round == SEND_STATES)
        send_state(waiter, now);
    struct peer *next = skip_to_next_in_ring();
    struct packet packet = {
        .words = {token.round, token.findings}, .kind = PACKET_STANDSTILL, .ticket = token.describers};
    outbox_send_control(next, packet, NULL, 0);
    token.round = NO_TOKEN;
}

static const char *reason_to_run_on(void)
{
    if (token.findings & HAS_DEBUGGER)
        return "a debugger is attached";
    if (token.findings & HAS_THREADS)
        return "another thread may still call MPI";
    if (token.findings & HAS_OUTSIDERS)
        return "another job may still send or connect";
    return settings.end_stuck_jobs ? NULL : "FERRY_END_STUCK_JOBS is off";
}

static void report(void)
{
    const char *reason = reason_to_run_on();
    char *picture = draw_job(states, job.size);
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

/* Rank 0 decides which round follows the one that has just ended. */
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
    token = (struct token){round};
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
    if (job.rank == 0)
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
    (void)peer, (void)payload, (void)bytes;
    token = (struct token){packet->words[0], packet->words[1], (int)packet->ticket};
    progress_activity--;
    waiting.next_lull = 0;
}

static void on_state(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    if (states && peer->process < job.size && packet->words[0] <= sizeof *states - bytes)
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
