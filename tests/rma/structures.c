// Counters, queues and hash tables that all ranks work on at once, with exact totals.
// run: 2
// run: 4
// run: 3 FERRY_CROSS_MEMORY=0
// run: 3 FERRY_RANKS_PER_HOST=2 FERRY_INTERFACES=lo
#include "rma/windows.h"

enum { ROUNDS = 64, VECTOR = 3000, WORD = sizeof(int64_t), SLOTS = 509 };

static MPI_Aint word_at(const struct window *window, int owner, int64_t index)
{
    return window->starts[owner] + index * WORD;
}

static int64_t fetch_and_op(const struct window *window, int owner, int64_t index, int64_t operand, MPI_Op op)
{
    int64_t old;
    MPI_Fetch_and_op(&operand, &old, MPI_INT64_T, owner, word_at(window, owner, index), op, window->win);
    MPI_Win_flush(owner, window->win);
    return old;
}

static int64_t swap_if(const struct window *window, int owner, int64_t index, int64_t expected, int64_t value)
{
    int64_t old;
    MPI_Compare_and_swap(&value, &expected, &old, MPI_INT64_T, owner, word_at(window, owner, index), window->win);
    MPI_Win_flush(owner, window->win);
    return old;
}

static int64_t get(const struct window *window, int owner, int64_t index)
{
    int64_t value;
    MPI_Get(&value, 1, MPI_INT64_T, owner, word_at(window, owner, index), 1, MPI_INT64_T, window->win);
    MPI_Win_flush(owner, window->win);
    return value;
}

static void put(const struct window *window, int owner, int64_t index, int64_t value)
{
    MPI_Put(&value, 1, MPI_INT64_T, owner, word_at(window, owner, index), 1, MPI_INT64_T, window->win);
    MPI_Win_flush(owner, window->win);
}

static int64_t total(int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, WORLD);
    return value;
}

/* Writers keep two words equal, and readers of both sorts must never see them differ. */
static void locked_counter(const struct window *window)
{
    for (int i = 0; i < ROUNDS; i++) {
        int owner = i / 8 % ranks;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, owner, 0, window->win);
        put(window, owner, 0, get(window, owner, 0) + 1);
        put(window, owner, 1, get(window, owner, 1) + 1);
        MPI_Win_unlock(owner, window->win);
        i % 2 ? MPI_Win_lock(MPI_LOCK_SHARED, owner, 0, window->win) : MPI_Win_lock_all(0, window->win);
        CHECK_EQUAL(get(window, owner, 0), get(window, owner, 1));
        i % 2 ? MPI_Win_unlock(owner, window->win) : MPI_Win_unlock_all(window->win);
    }
    MPI_Barrier(WORLD);
    CHECK_EQUAL(total(*(int64_t *)window->memory), (int64_t)ROUNDS * ranks);
}

/* The readers overlap, and stop only when the writer has been in. */
static void writer_among_readers(const struct window *window)
{
    for (bool is_written = false; !is_written;) {
        MPI_Win_lock(rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window->win);
        if (rank == 0 && get(window, 0, 1) >= ROUNDS)
            put(window, 0, 0, 1);
        if (rank > 0)
            fetch_and_op(window, 0, 1, 1, MPI_SUM);
        is_written = get(window, 0, 0);
        MPI_Win_unlock(0, window->win);
    }
}

/* One word takes every sort of atomic call, while its owner is in and out of MPI. */
static void mixed_atomics(const struct window *window)
{
    static int64_t ones[VECTOR];
    for (int i = 0; i < VECTOR; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < ROUNDS; i++) {
        int owner = i % 2;
        MPI_Accumulate(ones, VECTOR, MPI_INT64_T, owner, word_at(window, owner, 0), VECTOR, MPI_INT64_T, MPI_SUM,
                       window->win);
        MPI_Accumulate(ones, 1, MPI_INT64_T, owner, word_at(window, owner, 0), 1, MPI_INT64_T, MPI_SUM, window->win);
        for (int64_t seen = fetch_and_op(window, owner, 0, 1, MPI_SUM), old;
             (old = swap_if(window, owner, 0, seen, seen + 1)) != seen;)
            seen = old;
        if ((i + 5 * rank) % 16 == 0)
            usleep(100);
    }
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(WORLD);
    for (int i = 0; i < VECTOR && rank < 2; i++)
        CHECK_EQUAL(((int64_t *)window->memory)[i], (int64_t)(i == 0 ? 4 : 1) * ranks * ROUNDS / 2);
}

static void accumulates_keep_order(const struct window *window)
{
    static int64_t values[ROUNDS][VECTOR / 10], olds[ROUNDS];
    int owner = next_rank();
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < ROUNDS; i++) {
        int count = i % 3 ? 1 : VECTOR / 10;
        values[i][0] = i;
        MPI_Accumulate(values[i], count, MPI_INT64_T, owner, word_at(window, owner, 0), count, MPI_INT64_T, MPI_REPLACE,
                       window->win);
        MPI_Fetch_and_op(NULL, &olds[i], MPI_INT64_T, owner, word_at(window, owner, 0), MPI_NO_OP, window->win);
    }
    MPI_Win_unlock_all(window->win);
    for (int i = 0; i < ROUNDS; i++)
        CHECK_EQUAL(olds[i], i);
}

/* Each rank takes from the queue as much as it gives, and waits for a slot that is claimed but not filled. */
static void queue(const struct window *window)
{
    enum { HEAD, TAIL, ITEMS };
    int64_t sum = 0, count = (int64_t)ROUNDS * ranks;
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < ROUNDS; i++) {
        fetch_and_op(window, 1, ITEMS + fetch_and_op(window, 0, TAIL, 1, MPI_SUM), 1 + rank * ROUNDS + i, MPI_REPLACE);
        int64_t slot = ITEMS + fetch_and_op(window, 0, HEAD, 1, MPI_SUM), item;
        while (!(item = fetch_and_op(window, 1, slot, 0, MPI_NO_OP)))
            continue;
        sum += item;
    }
    MPI_Win_unlock_all(window->win);
    CHECK_EQUAL(total(sum), count * (count + 1) / 2);
}

/* All ranks insert the same keys, and exactly one wins each. */
static void hash_table(const struct window *window)
{
    int64_t wins = 0;
    MPI_Win_lock_all(0, window->win);
    for (int64_t key = 1; key <= ROUNDS; key++) {
        for (int64_t slot = key * key, old = -1; old != 0 && old != key; slot++) {
            old = swap_if(window, (int)(key % ranks), slot % SLOTS, 0, key);
            wins += old == 0;
        }
    }
    MPI_Win_unlock_all(window->win);
    CHECK_EQUAL(total(wins), ROUNDS);
}

static void all(void)
{
    void (*const tests[])(const struct window *) = {
        locked_counter, writer_among_readers, mixed_atomics, accumulates_keep_order, queue, hash_table};
    for (int i = 0; i < LENGTH(tests); i++)
        on_every_kind(tests[i], (MPI_Aint)(VECTOR + ROUNDS * ranks) * WORD);
}

TEST_MAIN(all)
