/* Checks an access, and picks its way: mapped memory, or else rma/origin.h. */
#include "rma/calls.h"

#include "generated/rma.h"
#include "rma/active.h"
#include "rma/guard.h"
#include "rma/origin.h"
#include "rma/regions.h"
#include "rma/word.h"

bool fence_is_owed;

static int64_t bytes_of(const struct typed_buffer *buffer)
{
    return buffer->count * buffer->type->size;
}

static int check_fit(const char *source, int64_t bytes, const char *destination, int64_t room)
{
    if (likely(bytes <= room))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TRUNCATE, "the %s has %" PRId64 " bytes, but the %s takes only %" PRId64, source, bytes,
                destination, room);
}

/* As in a message, the destination may be the larger. */
static int describe_buffers(const struct access_call *call, struct access *access)
{
    int error = MPI_SUCCESS;
    if (call->action < ACTION_ATOMIC_GET) {
        access->operand = cursor_over(call->operand.address, call->operand.count, call->operand.type);
        if (call->action != ACTION_COMPARE_AND_SWAP) {
            error = check_fit("origin buffer", bytes_of(&call->operand), "target buffer", access->bytes);
            access->bytes = bytes_of(&call->operand);
        }
    }
    if (!error && action_fetches(call->action)) {
        access->result = cursor_over(call->result.address, call->result.count, call->result.type);
        error = check_fit("target buffer", access->bytes,
                          call->action == ACTION_GET ? "origin buffer" : "result buffer", bytes_of(&call->result));
    }
    return error;
}

static int describe_reduction(const struct access_call *call, struct access *access)
{
    struct type *basic = call->type->basic;
    enum op_code code = call->op->code;
    if (code == OP_USER || (code == OP_NO_OP && call->action == ACTION_ACCUMULATE))
        return fail(MPI_ERR_OP, "op is %s, which cannot accumulate", call->op->name);
    if (access->bytes == 0 || (!basic && code >= OP_REPLACE))
        return MPI_SUCCESS;
    const struct type *given = call->operand.type->basic;
    if (code >= OP_REPLACE ? access->bytes % basic->size != 0 : !basic || !given || given->size != basic->size)
        return fail(MPI_ERR_TYPE, "the origin's and the target's datatypes must be made of one predefined type");
    access->element = basic;
    if (code >= OP_REPLACE)
        return MPI_SUCCESS;
    access->code = code;
    return op_check(call->op, basic);
}

static int describe(const struct win *win, const struct access_call *call, struct access *access)
{
    struct type *type = call->type;
    *access = (struct access){.action = call->action, .code = OP_REPLACE, .element = type_byte, .count = call->count};
    if (unlikely(__builtin_mul_overflow(call->count, type->size, &access->bytes)))
        return fail(MPI_ERR_COUNT, "target_count is %" PRId64 ", which is more than any memory holds", call->count);
    access->type = cursor_over(NULL, call->count, type).type;
    int error = describe_buffers(call, access);
    if (!error && call->op)
        error = describe_reduction(call, access);
    if (error)
        return error;
    if (unlikely(call->displacement < 0 && !window_is_dynamic(win)))
        return fail(MPI_ERR_DISP, "target_disp is %" PRId64 ", which is negative", call->displacement);
    if (unlikely(__builtin_mul_overflow(call->displacement, win->targets[call->rank].disp_unit, &access->offset) ||
                 __builtin_add_overflow(access->offset, access->type ? 0 : type->true_lb, &access->offset)))
        return fail(MPI_ERR_RMA_RANGE, "target_disp is %" PRId64 ", which is far outside %s", call->displacement,
                    window_label(win));
    return MPI_SUCCESS;
}

static COLD int outside_epoch(const struct win *win, int rank, const struct access *access)
{
    return fail(MPI_ERR_RMA_SYNC,
                "%" PRId64 " bytes at offset %" PRId64 " of %s are accessed outside an epoch for rank %d: call "
                "MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all first",
                access->bytes, access->offset, window_label(win), rank);
}

static void apply_in_place(struct win *win, int rank, struct access *access, uintptr_t origin)
{
    struct cursor target = access_target(access, origin);
    if (action_is_atomic(access->action))
        guard_take(win, rank);
    access_apply(access, &target, access->bytes);
    if (action_is_atomic(access->action))
        guard_release(win->targets[rank].control);
}

static int route(struct win *win, int rank, struct access *access, struct request **request)
{
    uintptr_t origin;
    enum placement placement = place_access(win, rank, access, &origin);
    if (unlikely(placement == OUT_OF_BOUNDS))
        return bad_range(win, rank, access);
    if (access->action == ACTION_GET)
        fence_if_owed();
    /* In a dynamic window, an earlier accumulate to this memory may still be on its way as a packet. */
    if (placement != IN_MAPPED_MEMORY || (action_is_atomic(access->action) && !origin_is_idle(&win->targets[rank])))
        return origin_issue(win, rank, access, placement != UNKNOWN_TO_ORIGIN, request);
    apply_in_place(win, rank, access, origin);
    return MPI_SUCCESS;
}

int window_access(struct win *win, const struct access_call *call, struct request **request)
{
    int rank = call->rank;
    if (request)
        *request = &request_done;
    if (unlikely(!window_has_rank(win, rank)))
        return rank == MPI_PROC_NULL ? MPI_SUCCESS : bad_target_rank(win, rank);
    struct access access;
    int error = describe(win, call, &access);
    if (!error && unlikely(!target_is_open(win, &win->targets[rank])))
        error = win->targets[rank].access == TARGET_UNPOSTED ? active_await_post(win, rank)
                                                             : outside_epoch(win, rank, &access);
    if (error || access.bytes == 0)
        return error;
    win->was_accessed = true;
    return route(win, rank, &access, request);
}

int ferry_rput(const void *origin_addr, int64_t origin_count, struct type *origin_datatype, int target_rank,
               int64_t target_disp, int64_t target_count, struct type *target_datatype, struct win *win,
               struct request **request)
{
    struct access_call call = {ACTION_PUT,   NULL,           {origin_addr, origin_count, origin_datatype},
                               {0},          target_rank,    target_disp,
                               target_count, target_datatype};
    return window_access(win, &call, request);
}

int ferry_rget(void *origin_addr, int64_t origin_count, struct type *origin_datatype, int target_rank,
               int64_t target_disp, int64_t target_count, struct type *target_datatype, struct win *win,
               struct request **request)
{
    struct access_call call = {ACTION_GET,  NULL,        {0},          {origin_addr, origin_count, origin_datatype},
                               target_rank, target_disp, target_count, target_datatype};
    return window_access(win, &call, request);
}

int ferry_raccumulate(const void *origin_addr, int64_t origin_count, struct type *origin_datatype, int target_rank,
                      int64_t target_disp, int64_t target_count, struct type *target_datatype, struct op *op,
                      struct win *win, struct request **request)
{
    struct access_call call = {ACTION_ACCUMULATE,
                               op,
                               {origin_addr, origin_count, origin_datatype},
                               {0},
                               target_rank,
                               target_disp,
                               target_count,
                               target_datatype};
    return window_access(win, &call, request);
}

int ferry_rget_accumulate(const void *origin_addr, int64_t origin_count, struct type *origin_datatype,
                          void *result_addr, int64_t result_count, struct type *result_datatype, int target_rank,
                          int64_t target_disp, int64_t target_count, struct type *target_datatype, struct op *op,
                          struct win *win, struct request **request)
{
    struct access_call call = {op->code == OP_NO_OP ? ACTION_ATOMIC_GET : ACTION_GET_ACCUMULATE,
                               op,
                               {origin_addr, origin_count, origin_datatype},
                               {result_addr, result_count, result_datatype},
                               target_rank,
                               target_disp,
                               target_count,
                               target_datatype};
    return window_access(win, &call, request);
}

int ferry_get_accumulate(const void *origin_addr, int64_t origin_count, struct type *origin_datatype, void *result_addr,
                         int64_t result_count, struct type *result_datatype, int target_rank, int64_t target_disp,
                         int64_t target_count, struct type *target_datatype, struct op *op, struct win *win)
{
    return ferry_rget_accumulate(origin_addr, origin_count, origin_datatype, result_addr, result_count, result_datatype,
                                 target_rank, target_disp, target_count, target_datatype, op, win, NULL);
}

static COLD int bad_single(const struct type *type)
{
    return type->basic == type ? fail(MPI_ERR_BUFFER, "a buffer is NULL")
                               : fail(MPI_ERR_TYPE, "datatype is derived, but must be predefined");
}

int fetch_and_op_slowly(const void *operand, void *result, struct type *type, int rank, int64_t displacement,
                        struct op *op, struct win *win)
{
    if (rank != MPI_PROC_NULL && (!result || (!operand && op->code != OP_NO_OP) || type->basic != type))
        return bad_single(type);
    return ferry_rget_accumulate(operand, 1, type, result, 1, type, rank, displacement, 1, type, op, win, NULL);
}

int compare_and_swap_slowly(const void *value, const void *expected, void *result, struct type *type, int rank,
                            int64_t displacement, struct win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!value || !expected || !result || type->basic != type)
        return bad_single(type);
    if (!type_is_integer(type) && type->class != CLASS_LOGICAL && type->class != CLASS_BYTE)
        return fail(MPI_ERR_TYPE, "datatype is %s, but must be an integer, a logical or a byte", type->scope.name);
    char both[LARGEST_ELEMENT];
    memcpy(both, value, type->size);
    memcpy(both + type->size, expected, type->size);
    struct access_call call = {
        ACTION_COMPARE_AND_SWAP, NULL, {both, 2, type}, {result, 1, type}, rank, displacement, 1, type};
    return window_access(win, &call, NULL);
}
