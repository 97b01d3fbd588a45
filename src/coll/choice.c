#include "coll/choice.h"

#include "base/say.h"
#include "base/settings.h"

#define ONLY(algorithm) (1U << (algorithm))

static const unsigned algorithms_of[] = {
    [COLL_BARRIER] = ONLY(DIRECT) | ONLY(STAR) | ONLY(TREE) | ONLY(DOUBLING),
    [COLL_BCAST] = ONLY(DIRECT) | ONLY(TREE) | ONLY(HALVING),
    [COLL_GATHER] = ONLY(DIRECT) | ONLY(TREE),
    [COLL_SCATTER] = ONLY(DIRECT) | ONLY(TREE),
    [COLL_ALLGATHER] = ONLY(DIRECT) | ONLY(DOUBLING),
    [COLL_ALLTOALL] = ONLY(DIRECT) | ONLY(DOUBLING),
    [COLL_REDUCE] = ONLY(DIRECT) | ONLY(TREE) | ONLY(HALVING),
    [COLL_ALLREDUCE] = ONLY(DIRECT) | ONLY(STAR) | ONLY(TREE) | ONLY(DOUBLING) | ONLY(HALVING),
    [COLL_REDUCE_SCATTER] = ONLY(DIRECT) | ONLY(TREE) | ONLY(HALVING) | ONLY(PAIRWISE),
    [COLL_SCAN] = ONLY(DOUBLING) | ONLY(CHAIN),
};

/* Along the critical path. */
struct cost {
    double rounds, messages, bytes;
};

/* In nanoseconds. Only their ratios matter. */
static const struct cost host_prices = {300, 80, 0.1}, network_prices = {8000, 2000, 0.4};

static struct cost estimate(enum algorithm algorithm, enum coll_kind kind, int size, double bytes, bool commutes)
{
    double others = size - 1, log = 32 - __builtin_clz(size - 1);
    bool has_blocks = kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_ALLGATHER;
    switch (algorithm) {
    case DIRECT: /* A reduction reads what has arrived a second time. */
        return (struct cost){1, others, others * bytes * (kind >= COLL_REDUCE ? 2 : 1)};
    case STAR:
        return (struct cost){2, 2 * others, 3 * others * bytes};
    case TREE:
        if (kind == COLL_REDUCE_SCATTER)
            return (struct cost){2 * log, 2 * log, (log + 1) * size * bytes};
        if (kind == COLL_BARRIER || kind == COLL_ALLREDUCE)
            log *= 2;
        return (struct cost){log, log, has_blocks ? 1.5 * others * bytes : log * bytes};
    case DOUBLING:
        log += kind == COLL_ALLREDUCE && size & (size - 1);
        return (struct cost){log, log, has_blocks ? others * bytes : log * bytes * (kind == COLL_ALLTOALL ? size : 1)};
    case HALVING: /* Without commutativity, its first half is DIRECT. Its partial results leave the cache. */
        if (kind == COLL_REDUCE_SCATTER)
            return (struct cost){log, commutes ? log : others, others * bytes * (commutes ? 1.1 : 2)};
        return (struct cost){2 * log, commutes ? 3 * log : others + 2 * log, 2 * bytes * others / size};
    case PAIRWISE:
        return (struct cost){others, others, others * bytes * (commutes ? 1 : 2)};
    default: {
        double stages = others + bytes / CHAIN_SEGMENT;
        return (struct cost){stages, stages, stages * (bytes < CHAIN_SEGMENT ? bytes : CHAIN_SEGMENT)};
    }
    }
}

static enum algorithm cheapest(const struct schedule *schedule, enum coll_kind kind, int64_t bytes)
{
    const struct cost *prices = schedule->team.spread == ON_ONE_HOST ? &host_prices : &network_prices;
    enum algorithm best = DIRECT;
    double lowest = -1;
    for (unsigned left = algorithms_of[kind]; left; left &= left - 1) {
        enum algorithm algorithm = __builtin_ctz(left);
        struct cost cost =
            estimate(algorithm, kind, schedule->team.size, (double)bytes, !schedule->op || schedule->op->commutes);
        double price = cost.rounds * prices->rounds + cost.messages * prices->messages + cost.bytes * prices->bytes;
        if (lowest < 0 || price < lowest) {
            lowest = price;
            best = algorithm;
        }
    }
    return best;
}

/* Ranks take turns on a crowded host, so the sum of their work counts, and each round costs every rank a turn. */
static enum algorithm for_crowd(enum coll_kind kind, int size, int64_t bytes)
{
    switch (kind) {
    case COLL_BARRIER:
    case COLL_ALLREDUCE:
        return size <= 4 && bytes <= 256 ? DIRECT : bytes <= 64 * KIB ? STAR : HALVING;
    case COLL_REDUCE:
        return bytes <= 16 * KIB ? DIRECT : TREE;
    case COLL_ALLGATHER:
        return size > 24 && bytes < KIB ? DOUBLING : DIRECT;
    case COLL_ALLTOALL:
        return size > 24 && bytes < 128 ? DOUBLING : DIRECT;
    case COLL_REDUCE_SCATTER:
        return bytes <= 16 * KIB ? DIRECT : bytes <= 64 * KIB ? HALVING : PAIRWISE;
    case COLL_SCAN:
        return CHAIN;
    default:
        return DIRECT;
    }
}

/* Returns ALGORITHM_COUNT for "auto". */
static enum algorithm forced_algorithm(void)
{
    static const char *const names[] = {"direct", "tree", "doubling", "halving", "chain", "star", "pairwise", "auto"};
    static const char *parsed_text;
    static enum algorithm forced;
    if (unlikely(parsed_text != settings.coll_algorithm)) {
        parsed_text = settings.coll_algorithm;
        for (forced = DIRECT; strcmp(parsed_text, names[forced]) != 0; forced++)
            if (forced == ALGORITHM_COUNT)
                die("FERRY_COLL_ALGORITHM is \"%s\", but must be auto, direct, star, tree, doubling, halving, chain or "
                    "pairwise",
                    parsed_text);
    }
    return forced;
}

bool algorithm_is_forced(void)
{
    return forced_algorithm() != ALGORITHM_COUNT;
}

static NOINLINE enum algorithm choose_among_several(struct schedule *schedule, enum coll_kind kind, int64_t bytes)
{
    const struct team *team = &schedule->team;
    enum algorithm algorithm = forced_algorithm();
    if (!(algorithms_of[kind] & ONLY(algorithm)))
        algorithm =
            team->spread == ON_CROWDED_HOST ? for_crowd(kind, team->size, bytes) : cheapest(schedule, kind, bytes);
    schedule_sign(schedule, algorithm);
    return algorithm;
}

enum algorithm choose_algorithm(struct schedule *schedule, enum coll_kind kind, int64_t bytes)
{
    const struct team *team = &schedule->team;
    /* Across a network, halving spares two ranks half of the arithmetic. */
    bool is_obvious = team->size == 2 && !algorithm_is_forced() &&
                      (team_shares_host(team) || bytes <= 64 * KIB || kind != COLL_ALLREDUCE);
    if (is_obvious || team->size == 1)
        return kind == COLL_SCAN ? CHAIN : DIRECT;
    return choose_among_several(schedule, kind, bytes);
}
