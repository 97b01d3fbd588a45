#include "coll/algorithms.h"
#include "generated/coll.h"

/* Both algorithms scan over the ranks from `first` on. */
static void add_doubling_scan(struct schedule *schedule, struct data own, struct data result, int first)
{
    int rank = schedule->team.rank, size = schedule->team.size;
    for (int distance = 1; distance < size - first; distance *= 2) {
        if (distance < size - rank)
            schedule_send(schedule, own, rank + distance);
        if (rank - distance >= first) {
            bool is_being_sent = own.buffer == result.buffer && !schedule_is_settled(schedule);
            (is_being_sent ? schedule_combine_at_fence : schedule_combine)(schedule, &result, own.buffer, false,
                                                                           rank - distance);
            own = result;
        }
        schedule_fence(schedule);
    }
    schedule_copy(schedule, result, own);
}

static void add_chain_scan(struct schedule *schedule, struct data own, struct data result, int first)
{
    int rank = schedule->team.rank;
    int64_t done = 0, segment = max64(CHAIN_SEGMENT / max64(own.type->size, 1), 1);
    do {
        int64_t count = min64(segment, own.count - done);
        struct data operand = data_slice(own, done, count), piece = data_slice(result, done, count);
        if (rank > first)
            schedule_combine(schedule, &piece, operand.buffer, false, rank - 1);
        else
            schedule_copy(schedule, piece, operand);
        schedule_fence(schedule);
        if (rank + 1 < schedule->team.size)
            schedule_send(schedule, piece, rank + 1);
        done += count;
    } while (done < own.count);
}

/* An exclusive scan is an inclusive one of the contributions, each moved up by one rank. */
static void add_shift(struct schedule *schedule, struct data own, struct data result)
{
    int rank = schedule->team.rank;
    struct data incoming = own.buffer == result.buffer && rank > 0 ? schedule_landing(schedule, result) : result;
    if (rank + 1 < schedule->team.size)
        schedule_send(schedule, own, rank + 1);
    if (rank > 0)
        schedule_receive(schedule, incoming, rank - 1);
    schedule_fence(schedule);
    schedule_copy(schedule, result, incoming);
}

static int scan(enum coll_kind kind, const void *sendbuf, struct data result, struct op *op, struct comm *comm,
                enum coll_form form, struct request **request)
{
    int first = kind == COLL_EXSCAN, error = check_reduction(sendbuf, result, op);
    if (error)
        return error;
    struct data own = contribution(sendbuf, result.buffer, result.count, result.type);
    struct schedule *schedule = schedule_create(comm, form, kind, op, 0);
    if (schedule_is_needless(schedule, data_bytes(own)))
        return schedule_launch(schedule, request);
    enum algorithm algorithm = choose_algorithm(schedule, COLL_SCAN, data_bytes(own));
    if (kind == COLL_EXSCAN) {
        add_shift(schedule, own, result);
        own = result;
    }
    if (comm->rank >= first)
        (algorithm == CHAIN ? add_chain_scan : add_doubling_scan)(schedule, own, result, first);
    return schedule_launch(schedule, request);
}

int ferry_scan(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op,
               struct comm *comm, enum coll_form form, struct request **request)
{
    return scan(COLL_SCAN, sendbuf, data_of(recvbuf, count, datatype), op, comm, form, request);
}

int ferry_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct type *datatype, struct op *op,
                 struct comm *comm, enum coll_form form, struct request **request)
{
    return scan(COLL_EXSCAN, sendbuf, data_of(recvbuf, count, datatype), op, comm, form, request);
}
