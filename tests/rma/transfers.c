// Random accesses with random datatypes, in each sort of epoch, against a model of the target.
// run: 1
// run: 2
// run: 3
// run: 2 FERRY_CROSS_MEMORY=0
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
// run: 2 mpich
#include "rma/windows.h"

enum { WORDS = 1 << 17, STEPS = 48 };
enum epoch { FENCE, POST_START, LOCK, LOCK_ALL, EPOCH_LIMIT };
enum action { PUT, GET, ADD, REPLACE, FETCH_ADD, FETCH, ACTION_LIMIT };

/* `count` ints in blocks, which go backwards where the stride is negative. */
struct layout {
    int count, block, stride, first;
    MPI_Datatype type;
};

static struct layout random_layout(uint64_t *seed, int blocks, int block)
{
    struct layout layout = {blocks * block, block, block + (int)random_below(seed, 3), 0, MPI_DATATYPE_NULL};
    int span = (blocks - 1) * layout.stride;
    layout.first = (int)random_below(seed, WORDS - span - block);
    if (random_below(seed, 4) == 0)
        layout.first += span, layout.stride = -layout.stride;
    MPI_Type_vector(blocks, block, layout.stride, MPI_INT, &layout.type);
    MPI_Type_commit(&layout.type);
    return layout;
}

static int index_in(const struct layout *layout, int i)
{
    return layout->first + i / layout->block * layout->stride + i % layout->block;
}

static void begin(enum epoch epoch, MPI_Win win)
{
    MPI_Group origin = group_of(previous_rank()), target = group_of(next_rank());
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (epoch == POST_START)
        MPI_Win_start(target, 0, win), MPI_Win_post(origin, 0, win);
    if (epoch >= LOCK)
        MPI_Barrier(WORLD);
    if (epoch == LOCK)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_rank(), 0, win);
    if (epoch == LOCK_ALL)
        MPI_Win_lock_all(0, win);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

static void end(enum epoch epoch, MPI_Win win)
{
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (epoch == POST_START)
        MPI_Win_complete(win), MPI_Win_wait(win);
    if (epoch == LOCK)
        MPI_Win_unlock(next_rank(), win);
    if (epoch == LOCK_ALL)
        MPI_Win_unlock_all(win);
    if (epoch >= LOCK)
        MPI_Barrier(WORLD);
}

static void issue(enum action action, const int *in, int *out, MPI_Datatype here, MPI_Aint at, MPI_Datatype there,
                  MPI_Win win, MPI_Request *request)
{
    int to = next_rank();
    MPI_Op op = action == REPLACE ? MPI_REPLACE : action == FETCH ? MPI_NO_OP : MPI_SUM;
    if (action == PUT)
        request ? MPI_Rput(in, 1, here, to, at, 1, there, win, request) : MPI_Put(in, 1, here, to, at, 1, there, win);
    else if (action == GET)
        request ? MPI_Rget(out, 1, here, to, at, 1, there, win, request) : MPI_Get(out, 1, here, to, at, 1, there, win);
    else if (action <= REPLACE)
        request ? MPI_Raccumulate(in, 1, here, to, at, 1, there, op, win, request)
                : MPI_Accumulate(in, 1, here, to, at, 1, there, op, win);
    else
        request ? MPI_Rget_accumulate(in, 1, here, out, 1, here, to, at, 1, there, op, win, request)
                : MPI_Get_accumulate(in, 1, here, out, 1, here, to, at, 1, there, op, win);
}

/* All ranks draw alike, so one model stands for every window. The ints start at any byte. */
static void random_steps(const struct window *window)
{
    static uint64_t seed = 1;
    static int in[WORDS], out[WORDS], model[WORDS];
    int skew = (int)random_below(&seed, 2);
    memset(model, 0, sizeof model);
    for (int step = 0; step < STEPS; step++) {
        int block = 1 + (int)random_below(&seed, 1 << random_below(&seed, 15));
        int blocks = 1 + (int)random_below(&seed, 1 + (WORDS / 4 / block >> random_below(&seed, 14)));
        struct layout here = random_layout(&seed, blocks, block), there = random_layout(&seed, blocks, block);
        enum action action = random_below(&seed, ACTION_LIMIT);
        enum epoch epoch = random_below(&seed, EPOCH_LIMIT);
        MPI_Request request = MPI_REQUEST_NULL;
        for (int i = 0; i < here.count; i++)
            in[index_in(&here, i)] = (int)random_below(&seed, 1 << 20);

        begin(epoch, window->win);
        issue(action, in + here.first, out + here.first, here.type,
              window->starts[next_rank()] + skew + there.first * (MPI_Aint)sizeof(int), there.type, window->win,
              epoch >= LOCK && step % 2 ? &request : NULL);
        MPI_Type_free(&here.type);
        MPI_Type_free(&there.type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        end(epoch, window->win);

        for (int i = 0; i < here.count; i++) {
            int *word = &model[index_in(&there, i)], given = in[index_in(&here, i)];
            if (action == GET || action >= FETCH_ADD)
                CHECK_EQUAL(out[index_in(&here, i)], *word);
            *word = action == PUT || action == REPLACE ? given : *word + (action == ADD || action == FETCH_ADD) * given;
        }
        CHECK(memcmp(window->memory + skew, model, sizeof model) == 0);
    }
}

/* More than may be under way at once, from a buffer that is reused. */
static void long_burst(const struct window *window)
{
    enum { COUNT = 10000 };
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < COUNT; i++) {
        MPI_Put(&i, 1, MPI_INT, next_rank(), window->starts[next_rank()] + i * (MPI_Aint)sizeof i, 1, MPI_INT,
                window->win);
        MPI_Win_flush_local(next_rank(), window->win);
    }
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(WORLD);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(((int *)window->memory)[i], i);
}

/* Twelve packed bytes each, so that the transport cuts some in two. */
static void padded_pairs(const struct window *window)
{
    enum { COUNT = 9000 };
    static struct {
        double value;
        int index;
    } pairs[COUNT], *seen;
    for (int i = 0; i < COUNT; i++)
        pairs[i].value = 1 + (i % ranks == rank), pairs[i].index = rank;
    MPI_Win_fence(0, window->win);
    MPI_Accumulate(pairs + 1, COUNT - 1, MPI_DOUBLE_INT, 0, window->starts[0] + (MPI_Aint)sizeof *pairs, COUNT - 1,
                   MPI_DOUBLE_INT, MPI_MAXLOC, window->win);
    MPI_Accumulate(pairs, 1, MPI_DOUBLE_INT, 0, window->starts[0], 1, MPI_DOUBLE_INT, MPI_MAXLOC, window->win);
    MPI_Win_fence(0, window->win);
    seen = (void *)window->memory;
    for (int i = 0; i < COUNT && rank == 0; i++)
        CHECK(seen[i].value == 2 && seen[i].index == i % ranks);
}

static void all(void)
{
    on_every_kind(random_steps, WORDS * sizeof(int) + 1);
    on_every_kind(long_burst, WORDS * sizeof(int));
    on_every_kind(padded_pairs, WORDS * sizeof(int));
}

TEST_MAIN(all)
