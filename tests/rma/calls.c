// What windows tell about themselves, and what they refuse.
// run: 2
// run: 2 mpich
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
#include "rma/windows.h"

enum { BYTES = 64 };

static void check_hint(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[64];
    int is_set;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &is_set);
    CHECK(expected ? is_set && strcmp(value, expected) == 0 : !is_set);
    MPI_Info_free(&info);
}

static void describes_itself(void)
{
    MPI_Win win;
    MPI_Info info;
    void *base, *attribute;
    int is_set;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "rar,waw");
    MPI_Info_set(info, "no_locks", "perhaps");
    MPI_Info_set(info, "unknown", "true");
    MPI_Win_allocate(BYTES, 8, info, WORLD, &base, &win);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &attribute, &is_set);
    CHECK(is_set && attribute == base);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &attribute, &is_set);
    CHECK_EQUAL(*(MPI_Aint *)attribute, BYTES);
    const int keys[] = {MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR, MPI_WIN_MODEL};
    const int values[] = {8, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_UNIFIED};
    for (int i = 0; i < LENGTH(keys); i++) {
        MPI_Win_get_attr(win, keys[i], &attribute, &is_set);
        CHECK_EQUAL(*(int *)attribute, values[i]);
    }
    check_hint(win, "accumulate_ordering", "rar,waw");
    check_hint(win, "no_locks", "false");
    check_hint(win, "unknown", NULL);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Info_set(info, "accumulate_ordering", "rar,");
    MPI_Win_set_info(win, info);
    check_hint(win, "no_locks", "true");
    check_hint(win, "accumulate_ordering", "rar,waw");
    MPI_Info_free(&info);
    MPI_Win_free(&win);
}

static void shared_parts_adjoin(void)
{
    MPI_Win win;
    char *own, *first, *second;
    MPI_Aint size;
    int unit;
    for (int head = 0; head <= 3 && ranks_share_a_host(); head += 3) {
        MPI_Win_allocate_shared(rank == 0 ? head : 5, rank + 1, MPI_INFO_NULL, WORLD, &own, &win);
        MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &first);
        CHECK_EQUAL(size, head ? head : 5);
        MPI_Win_shared_query(win, 1, &size, &unit, &second);
        CHECK(second == first + head && size == 5 && unit == 2 && own == (rank ? second : first));
        if (rank == 0)
            second[4] = 'x';
        MPI_Win_fence(0, win);
        CHECK(second[4] == 'x');
        MPI_Win_free(&win);
    }
}

/* A target that alone knows its regions reports to the flush. */
static int put_and_flush(const struct window *window, MPI_Aint offset, int count, MPI_Datatype type)
{
    int to = next_rank(), data[BYTES] = {0}, size;
    MPI_Type_size(type, &size);
    int error = MPI_Put(data, count * size, MPI_BYTE, to, window->starts[to] + offset, count, type, window->win);
    return error ? error : MPI_Win_flush(to, window->win);
}

static void refuses_bad_ranges(const struct window *window)
{
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -2, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    MPI_Win_set_name(window->win, "grid");
    MPI_Win_lock_all(0, window->win);
    CHECK_ERROR(put_and_flush(window, BYTES - 7, 2, MPI_INT), MPI_ERR_RMA_RANGE, "8 bytes at ");
    CHECK_ERROR(put_and_flush(window, BYTES, 1, MPI_BYTE), MPI_ERR_RMA_RANGE, "window \"grid\"");
    CHECK_ERROR(put_and_flush(window, 7, 1, backwards), MPI_ERR_RMA_RANGE, "12 bytes");
    CHECK_EQUAL(put_and_flush(window, 8, 1, backwards), MPI_SUCCESS);
    CHECK_EQUAL(put_and_flush(window, BYTES - 8, 2, MPI_INT), MPI_SUCCESS);
    CHECK_EQUAL(put_and_flush(window, BYTES + 100, 0, MPI_INT), MPI_SUCCESS);
    MPI_Win_unlock_all(window->win);
    MPI_Type_free(&backwards);
}

static void ranges(void)
{
    on_every_kind(refuses_bad_ranges, BYTES);
}

static void refuses_misuse(void)
{
    struct window window = window_open(ALLOCATED, BYTES);
    MPI_Win win = window.win;
    int word[2] = {0}, flag;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Put(word, 1, MPI_INT, 0, 12, 1, MPI_INT, win), MPI_ERR_RMA_SYNC, "4 bytes at offset 12");
    CHECK_ERROR(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "MPI_Win_start");
    CHECK_ERROR(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_lock(-1, 0, 0, win), MPI_ERR_LOCKTYPE, "lock_type is -1");
    CHECK_ERROR(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT, "means nothing");
    CHECK_ERROR(MPI_Win_attach(win, word, 4), MPI_ERR_RMA_FLAVOR, "MPI_Win_create_dynamic");

    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_RMA_SYNC, "already locked");
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC, "still locked");
    CHECK_ERROR(MPI_Get(word, 1, MPI_INT, 1, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC, "for rank 1");
    CHECK_ERROR(MPI_Get(word, 1, MPI_INT, 2, 0, 1, MPI_INT, win), MPI_ERR_RANK, "0 to 1");
    CHECK_ERROR(MPI_Get(word, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP, "negative");
    CHECK_ERROR(MPI_Get(word, 1, MPI_INT, 0, INTPTR_MAX, 1, MPI_INT, win), MPI_ERR_RMA_RANGE, "outside");
    CHECK_ERROR(MPI_Get(word, 1, MPI_INT, 0, 0, 2, MPI_INT, win), MPI_ERR_TRUNCATE, "takes only 4");
    CHECK_ERROR(MPI_Accumulate(word, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP, "MPI_NO_OP");
    CHECK_ERROR(MPI_Accumulate(word, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BOR, win), MPI_ERR_OP, "MPI_FLOAT");
    CHECK_ERROR(MPI_Accumulate(word, 2, MPI_INT, 0, 0, 1, MPI_DOUBLE, MPI_SUM, win), MPI_ERR_TYPE, "one predefined");
    CHECK_ERROR(MPI_Compare_and_swap(word, word, word + 1, MPI_FLOAT, 0, 0, win), MPI_ERR_TYPE, "integer");
    CHECK_EQUAL(MPI_Put(word, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win), MPI_SUCCESS);
    MPI_Win_unlock(0, win);
    window_close(&window);
}

static void one_bad_part_fails_all(void)
{
    MPI_Win win;
    void *base;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_allocate(rank - 1, 1, MPI_INFO_NULL, WORLD, &base, &win), MPI_ERR_SIZE, rank ? "rank 0" : "-1");
    CHECK_ERROR(MPI_Win_create(&base, 8, rank, MPI_INFO_NULL, WORLD, &win), MPI_ERR_DISP,
                rank ? "rank 0" : "disp_unit");
    CHECK_ERROR(MPI_Win_allocate_shared((MPI_Aint)1 << 60, 1, MPI_INFO_NULL, WORLD, &base, &win), MPI_ERR_NO_MEM, "");
}

static void regions_come_and_go(void)
{
    enum { COUNT = 100 };
    static int words[COUNT], seen[COUNT];
    MPI_Win win;
    MPI_Aint own, other;
    MPI_Get_address(words, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, 1 - rank, 0, &other, 1, MPI_AINT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT; i++) {
        words[i] = i;
        CHECK_EQUAL(MPI_Win_attach(win, &words[i * 7 % COUNT], sizeof(int)), MPI_SUCCESS);
    }
    CHECK_ERROR(MPI_Win_attach(win, (char *)words + 1, 1), MPI_ERR_RMA_ATTACH, "overlap");
    CHECK_ERROR(MPI_Win_detach(win, seen), MPI_ERR_BASE, "no memory is attached");
    MPI_Win_fence(0, win);
    MPI_Get(seen + 1, COUNT - 1, MPI_INT, 1 - rank, other + 4, COUNT - 1, MPI_INT, win);
    MPI_Get(seen, 1, MPI_INT, 1 - rank, other, 1, MPI_INT, win);
    CHECK_EQUAL(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK(memcmp(seen, words, sizeof words) == 0);
    MPI_Win_detach(win, words);
    MPI_Win_fence(0, win);
    int error = MPI_Get(seen, 1, MPI_INT, 1 - rank, other, 1, MPI_INT, win), later = MPI_Win_fence(0, win);
    CHECK_EQUAL(error ? error : later, MPI_ERR_RMA_RANGE);
    MPI_Win_free(&win);
}

TEST_MAIN(describes_itself, shared_parts_adjoin, ranges, refuses_misuse, one_bad_part_fails_all, regions_come_and_go)
