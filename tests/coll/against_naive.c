// Every collective, in every form, against one made of sends and receives.
// uses: internals
// run: 1
// run: 2
// run: 2 FERRY_UNEXPECTED_BUDGET=64K
// run: 3
// run: 4
// run: 5 FERRY_CROSS_MEMORY=off
// run: 6
// run: 7
// run: 8
// run: 9
// run: 16
// run: 33
#include "base/settings.h"
#include "coll/team.h"
// Its globals would be shadowed in those.
#include "check.h"

enum kind_of_call {
    BARRIER,
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    KINDS
};
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
enum { MOST_RANKS = 33 };
#define UNTOUCHED UINT64_MAX

/* An item is two unsigned ints. The types lay it out in one 64-bit word, or with a word of space after it. */
static MPI_Datatype packed_item, spaced_item;
static MPI_Op composition;
static uint64_t shared_seed = 1, own_seed;

struct side {
    MPI_Datatype type;
    int per_item, stride; /* elements, and words */
    int items[MOST_RANKS], counts[MOST_RANKS], displacements[MOST_RANKS], offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    int words;
    uint64_t *buffer;
};

struct trial {
    enum kind_of_call kind;
    enum form form;
    MPI_Comm comm;
    int rank, size, peers;
    bool is_inter, is_in_place, is_on_root_side;
    int root, scale;
    uint64_t seed;
    MPI_Op op;
    struct side out, in;
};

/* An item is the map x -> ax + b. Composing those is associative, and does not commute. */
static uint64_t reduced(MPI_Op op, uint64_t left, uint64_t right)
{
    uint32_t a = left, b = left >> 32, c = right, d = right >> 32;
    return op == MPI_SUM ? (uint32_t)(a + c) | (uint64_t)(b + d) << 32
                         : (uint32_t)(a * c) | (uint64_t)(a * d + b) << 32;
}

static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    uint64_t *left = in, *right = inout;
    for (int stride = *type == spaced_item ? 2 : 1, i = 0; i < *count * stride; i += stride)
        right[i] = reduced(composition, left[i], right[i]);
}

static bool is_among(enum kind_of_call kind, unsigned kinds)
{
    return kinds >> kind & 1;
}

#define TO_ROOT (1U << GATHER | 1U << GATHERV | 1U << REDUCE)
#define FROM_ROOT (1U << BCAST | 1U << SCATTER | 1U << SCATTERV)
#define DISPLACED (1U << GATHERV | 1U << SCATTERV | 1U << ALLGATHERV | 1U << ALLTOALLV | 1U << ALLTOALLW)
#define SENDS_BLOCKS                                                                                              \
    (1U << SCATTER | 1U << SCATTERV | 1U << ALLTOALL | 1U << ALLTOALLV | 1U << ALLTOALLW | 1U << REDUCE_SCATTER | \
     1U << REDUCE_SCATTER_BLOCK)

static bool is_root(const struct trial *t)
{
    return t->is_on_root_side && t->rank == t->root;
}

/* Whether data goes from this rank to `peer`, or else from `peer` to this rank. */
static bool flows(const struct trial *t, int peer, bool is_outward)
{
    if (is_among(t->kind, is_outward ? FROM_ROOT : TO_ROOT))
        return is_root(t);
    if (is_among(t->kind, TO_ROOT | FROM_ROOT))
        return peer == t->root && !(t->is_inter && t->is_on_root_side);
    int lead = is_outward ? peer - t->rank : t->rank - peer;
    return t->kind == SCAN ? lead >= 0 : t->kind == EXSCAN ? lead > 0 : t->kind != BARRIER;
}

static int items_between(const struct trial *t, int from, int to, int receiving_size)
{
    uint64_t seed = t->seed;
    if (t->is_inter && is_among(t->kind, 1U << REDUCE_SCATTER | 1U << REDUCE_SCATTER_BLOCK))
        return t->scale / 4 * t->size * t->peers / receiving_size;
    if (t->kind == GATHERV || t->kind == ALLGATHERV)
        seed += from;
    else if (t->kind == SCATTERV || t->kind == REDUCE_SCATTER)
        seed += to;
    else if (t->kind == ALLTOALLV || t->kind == ALLTOALLW)
        seed += (uint64_t)(from + 1) * (to + 1) + (t->is_in_place ? 0 : from);
    else
        return t->scale;
    return (int)random_below(&seed, 4) * t->scale / 3;
}

static void lay_out(const struct trial *t, struct side *side, bool is_outward, int shape)
{
    bool has_blocks = is_outward ? is_among(t->kind, SENDS_BLOCKS) : t->kind < REDUCE && !is_among(t->kind, FROM_ROOT);
    bool has_gaps = is_among(t->kind, DISPLACED) && random_below(&own_seed, 2);
    side->type = (MPI_Datatype[]){MPI_UNSIGNED, packed_item, spaced_item}[shape];
    side->per_item = shape == 0 ? 2 : 1;
    side->stride = shape == 2 ? 2 : 1;
    int end = 0;
    for (int turn = 0; turn < t->peers; turn++) {
        int peer = has_gaps ? t->peers - 1 - turn : turn, start = has_blocks ? end + has_gaps : 0;
        side->items[peer] =
            is_outward ? items_between(t, t->rank, peer, t->peers) : items_between(t, peer, t->rank, t->size);
        side->counts[peer] = side->items[peer] * side->per_item;
        side->displacements[peer] = start * side->per_item;
        side->offsets[peer] = start * side->stride * 8;
        side->types[peer] = side->type;
        end = (int)max64(end, start + side->items[peer]);
    }
    side->words = end * side->stride + 1;
    side->buffer = malloc((size_t)side->words * 8);
    CHECK(side->buffer);
}

static uint64_t *item_at(const struct side *side, uint64_t *buffer, int peer, int item)
{
    return buffer + side->offsets[peer] / 8 + (ptrdiff_t)item * side->stride;
}

/* Returns what the receive buffer must come to hold. */
static uint64_t *run_naively(const struct trial *t)
{
    uint64_t *expected = memset(malloc((size_t)t->in.words * 8), 0xff, (size_t)t->in.words * 8);
    MPI_Request sends[MOST_RANKS];
    int send_count = 0;
    for (int peer = 0; peer < t->peers; peer++)
        if (flows(t, peer, true))
            MPI_Isend(item_at(&t->out, t->out.buffer, peer, 0), t->out.counts[peer], t->out.type, peer, 0, t->comm,
                      &sends[send_count++]);
    for (int peer = 0; peer < t->peers; peer++) {
        if (!flows(t, peer, false))
            continue;
        uint64_t *items = malloc((size_t)t->in.items[peer] * 8 + 1);
        MPI_Recv(items, 2 * t->in.items[peer], MPI_UNSIGNED, peer, 0, t->comm, MPI_STATUS_IGNORE);
        for (int i = 0; i < t->in.items[peer]; i++) {
            uint64_t *place = item_at(&t->in, expected, peer, i);
            *place = t->kind >= REDUCE && peer > 0 ? reduced(t->op, *place, items[i]) : items[i];
        }
        free(items);
    }
    MPI_Waitall(send_count, sends, MPI_STATUSES_IGNORE);
    return expected;
}

#define IN_FORM(Name, name, ...)                                           \
    (t->form == BLOCKING      ? MPI_##Name(__VA_ARGS__, t->comm)           \
     : t->form == NONBLOCKING ? MPI_I##name(__VA_ARGS__, t->comm, request) \
                              : MPI_##Name##_init(__VA_ARGS__, t->comm, MPI_INFO_NULL, request))

static int call(const struct trial *t, void *out, void *in, MPI_Request *request)
{
    const struct side *o = &t->out, *i = &t->in;
    int root = t->is_inter && t->is_on_root_side ? (is_root(t) ? MPI_ROOT : MPI_PROC_NULL) : t->root;
    int shares[MOST_RANKS];
    for (int place = 0; place < t->size; place++)
        shares[place] = items_between(t, 0, place, t->size) * i->per_item;
    switch (t->kind) {
    case BARRIER:
        return t->form == BLOCKING      ? MPI_Barrier(t->comm)
               : t->form == NONBLOCKING ? MPI_Ibarrier(t->comm, request)
                                        : MPI_Barrier_init(t->comm, MPI_INFO_NULL, request);
    case BCAST:
        return IN_FORM(Bcast, bcast, is_root(t) ? out : in, (is_root(t) ? o : i)->counts[0], (is_root(t) ? o : i)->type,
                       root);
    case GATHER:
        return IN_FORM(Gather, gather, out, o->counts[0], o->type, in, i->counts[0], i->type, root);
    case GATHERV:
        return IN_FORM(Gatherv, gatherv, out, o->counts[0], o->type, in, i->counts, i->displacements, i->type, root);
    case SCATTER:
        return IN_FORM(Scatter, scatter, out, o->counts[0], o->type, in, i->counts[0], i->type, root);
    case SCATTERV:
        return IN_FORM(Scatterv, scatterv, out, o->counts, o->displacements, o->type, in, i->counts[0], i->type, root);
    case ALLGATHER:
        return IN_FORM(Allgather, allgather, out, o->counts[0], o->type, in, i->counts[0], i->type);
    case ALLGATHERV:
        return IN_FORM(Allgatherv, allgatherv, out, o->counts[0], o->type, in, i->counts, i->displacements, i->type);
    case ALLTOALL:
        return IN_FORM(Alltoall, alltoall, out, o->counts[0], o->type, in, i->counts[0], i->type);
    case ALLTOALLV:
        return IN_FORM(Alltoallv, alltoallv, out, o->counts, o->displacements, o->type, in, i->counts, i->displacements,
                       i->type);
    case ALLTOALLW:
        return IN_FORM(Alltoallw, alltoallw, out, o->counts, o->offsets, o->types, in, i->counts, i->offsets, i->types);
    case REDUCE:
        return IN_FORM(Reduce, reduce, out, in, i->counts[0], i->type, t->op, root);
    case ALLREDUCE:
        return IN_FORM(Allreduce, allreduce, out, in, i->counts[0], i->type, t->op);
    case REDUCE_SCATTER:
        return IN_FORM(Reduce_scatter, reduce_scatter, out, in, shares, i->type, t->op);
    case REDUCE_SCATTER_BLOCK:
        return IN_FORM(Reduce_scatter_block, reduce_scatter_block, out, in, i->counts[0], i->type, t->op);
    case SCAN:
        return IN_FORM(Scan, scan, out, in, i->counts[0], i->type, t->op);
    default:
        return IN_FORM(Exscan, exscan, out, in, i->counts[0], i->type, t->op);
    }
}

/* Fills the buffers. In place, this rank's data starts out where the collective looks for it. */
static void fill(struct trial *t, uint64_t *in, bool is_in_place)
{
    for (int word = 0; word < t->out.words; word++)
        t->out.buffer[word] = random_below(&own_seed, UINT64_MAX) | 1;
    memset(in, 0xff, (size_t)t->in.words * 8);
    for (int peer = 0; is_in_place && peer < t->peers; peer++)
        for (int i = 0; (peer == t->rank || is_among(t->kind, SENDS_BLOCKS)) && i < t->out.items[peer]; i++)
            *item_at(t->kind >= REDUCE ? &t->out : &t->in, in, peer, i) = *item_at(&t->out, t->out.buffer, peer, i);
}

static void compare(const struct trial *t, const uint64_t *actual, const uint64_t *expected, bool has_leftovers)
{
    for (int word = 0; word < t->in.words; word++) {
        if (actual[word] == expected[word] || (has_leftovers && expected[word] == UNTOUCHED))
            continue;
        fprintf(stderr, "kind %d, form %d, %s, scale %d, root %d, in place %d, inter %d: word %d is wrong\n", t->kind,
                t->form, settings.coll_algorithm, t->scale, t->root, t->is_in_place, t->is_inter, word);
        CHECK(actual[word] == expected[word]);
    }
}

static void run(struct trial *t)
{
    bool scatters = is_among(t->kind, FROM_ROOT);
    bool is_in_place = t->is_in_place && t->kind > BCAST && (is_root(t) || !is_among(t->kind, TO_ROOT | FROM_ROOT));
    bool keeps_own = scatters && is_root(t) && (is_in_place || t->kind == BCAST);
    uint64_t *in = t->in.buffer = realloc(t->in.buffer, (size_t)max64(t->in.words, t->out.words) * 8);
    MPI_Request request = MPI_REQUEST_NULL;
    for (int round = 0; round <= (t->form == PERSISTENT); round++) {
        fill(t, in, is_in_place && !scatters);
        uint64_t *expected = run_naively(t);
        if (round == 0)
            CHECK_EQUAL(call(t, is_in_place && !scatters ? MPI_IN_PLACE : t->out.buffer,
                             is_in_place && scatters ? MPI_IN_PLACE : in, &request),
                        MPI_SUCCESS);
        if (t->form == PERSISTENT)
            MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (!keeps_own)
            compare(t, in, expected, is_in_place && t->kind >= REDUCE);
        free(expected);
    }
    if (t->form == PERSISTENT)
        MPI_Request_free(&request);
}

static void try_at_random(MPI_Comm comm, enum kind_of_call kind, enum form form)
{
    static const int scales[] = {0, 1, 1, 3, 4, 37, 700, 9000, 40000};
    struct trial t = {.kind = kind, .form = form, .comm = comm, .seed = random_below(&shared_seed, UINT32_MAX)};
    int is_inter;
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &t.rank);
    MPI_Comm_size(comm, &t.size);
    t.peers = is_inter ? ranks - t.size : t.size;
    t.is_inter = is_inter;
    t.is_on_root_side = random_below(&shared_seed, 2) == (rank % 3 == 0) || !is_inter;
    t.root = (int)random_below(&shared_seed, t.is_on_root_side ? t.size : t.peers);
    t.is_in_place = random_below(&shared_seed, 3) == 0 && !is_inter;
    t.scale = scales[random_below(&shared_seed, LENGTH(scales) - (ranks > 3) - (ranks > 9))];
    t.scale /= is_inter && is_among(kind, SENDS_BLOCKS) ? ranks : 1;
    /* Only a reduction needs the same type everywhere. */
    int shape = (int)random_below(&shared_seed, 4) % 3;
    t.op = shape == 0 || random_below(&shared_seed, 4) == 0 ? MPI_SUM : composition;
    lay_out(&t, &t.out, true, kind >= REDUCE ? shape : (int)random_below(&own_seed, 3));
    lay_out(&t, &t.in, false, kind >= REDUCE ? shape : (int)random_below(&own_seed, 3));
    run(&t);
    free(t.out.buffer);
    free(t.in.buffer);
}

static void try_all(MPI_Comm comm, enum kind_of_call end)
{
    static const char *const algorithms[] = {"auto",     "direct",  "star",  "tree",
                                             "doubling", "halving", "chain", "pairwise"};
    const char *chosen = settings.coll_algorithm;
    int repeats = ranks <= 3 ? 2 * FORMS : ranks <= 5 ? FORMS : 1;
    for (int i = 0; i < LENGTH(algorithms); i++) {
        settings.coll_algorithm = algorithms[i];
        for (enum kind_of_call kind = 0; kind < end; kind++)
            for (int repeat = 0; repeat < repeats; repeat++)
                try_at_random(comm, kind, (i + kind + repeat + ranks) % FORMS);
    }
    settings.coll_algorithm = chosen;
}

static void set_up(void)
{
    own_seed = (uint64_t)rank << 32;
    shared_seed = ranks;
    MPI_Type_contiguous(2, MPI_UNSIGNED, &packed_item);
    MPI_Type_create_resized(packed_item, 0, 16, &spaced_item);
    MPI_Type_commit(&packed_item);
    MPI_Type_commit(&spaced_item);
    MPI_Op_create(compose, false, &composition);
}

static void as_placed(void)
{
    try_all(WORLD, KINDS);
}

/* The ranks are told that they are on three hosts, in ranges and then in turns. That is true enough only
 * where they are all on one. */
static void in_two_levels(void)
{
    struct team world = local_team(comm_world);
    bool is_one_host = team_shares_host(&world);
    for (int in_turns = 0; is_one_host && ranks > 3 && ranks < 10 && in_turns <= 1; in_turns++) {
        int hosts[MOST_RANKS];
        for (int i = 0; i < ranks; i++)
            hosts[i] = in_turns ? i % 3 : i * i * 3 / (ranks * ranks);
        MPI_Comm comm;
        MPI_Comm_split(WORLD, 0, -rank, &comm);
        group_lay_out(((struct comm *)handle_find(KIND_COMM, HANDLE_BITS(comm)))->local, hosts, 3);
        try_all(comm, KINDS);
        MPI_Comm_free(&comm);
    }
}

static void between_groups(void)
{
    if (ranks == 1 || ranks > 9)
        return;
    MPI_Comm side, both;
    MPI_Comm_split(WORLD, rank % 3 == 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank % 3 == 0, 0, &both);
    try_all(both, SCAN);
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);
}

static void clean_up(void)
{
    MPI_Op_free(&composition);
    MPI_Type_free(&packed_item);
    MPI_Type_free(&spaced_item);
}

TEST_MAIN(set_up, as_placed, in_two_levels, between_groups, clean_up)
