#include "type/op.h"

#include "base/lock.h"
#include "generated/coll.h"
#include "generated/types.h"
#include "object/error.h"
#include "type/cursor.h"
#include "type/kernels.h"
#include "type/shape.h"

#include <limits.h>

#define ONE_OF(class) (1U << CLASS_##class)
#define INTEGERS (ONE_OF(C_INTEGER) | ONE_OF(OTHER_INTEGER))
#define PREDEFINED(code, classes) [OP_##code] = {MPI_##code, "MPI_" #code, classes}

static const struct {
    MPI_Op handle;
    const char *name;
    unsigned classes; /* of the types that it fits */
} predefined[OP_USER] = {
    PREDEFINED(SUM, INTEGERS | ONE_OF(FLOATING) | ONE_OF(COMPLEX)),
    PREDEFINED(PROD, INTEGERS | ONE_OF(FLOATING) | ONE_OF(COMPLEX)),
    PREDEFINED(MIN, INTEGERS | ONE_OF(FLOATING)),
    PREDEFINED(MAX, INTEGERS | ONE_OF(FLOATING)),
    PREDEFINED(LAND, INTEGERS | ONE_OF(LOGICAL)),
    PREDEFINED(LOR, INTEGERS | ONE_OF(LOGICAL)),
    PREDEFINED(LXOR, INTEGERS | ONE_OF(LOGICAL)),
    PREDEFINED(BAND, INTEGERS | ONE_OF(BYTE)),
    PREDEFINED(BOR, INTEGERS | ONE_OF(BYTE)),
    PREDEFINED(BXOR, INTEGERS | ONE_OF(BYTE)),
    PREDEFINED(MINLOC, ONE_OF(PAIR)),
    PREDEFINED(MAXLOC, ONE_OF(PAIR)),
    PREDEFINED(REPLACE, 0),
    PREDEFINED(NO_OP, 0),
};

AT_LOAD void predefine(void)
{
    static struct op ops[OP_USER];
    for (int code = 0; code < OP_USER; code++) {
        ops[code] = (struct op){.code = code, .name = predefined[code].name, .commutes = code < OP_REPLACE};
        object_predefine(&ops[code].object, KIND_OP, HANDLE_BITS(predefined[code].handle));
    }
}

int op_check(const struct op *op, const struct type *type)
{
    const struct type *basic = type->basic;
    if (op->code == OP_USER ||
        (basic ? predefined[op->code].classes >> basic->class & 1 : op->code < OP_REPLACE && type->size == 0))
        return MPI_SUCCESS;
    return fail(MPI_ERR_OP, "op is %s, which cannot reduce %s", op->name,
                basic ? type_label(basic) : "a datatype that mixes predefined types");
}

static void reduce_basic(enum op_code code, const void *left, const void *right, void *result, int64_t count,
                         const struct type *basic)
{
    if (likely(basic->element != ELEMENT_NONE))
        reduce_kernels[basic->element][code](left, right, result, count);
    else
        reduce_any_pairs(code, left, right, result, count, basic);
}

/* Gathers the operands into arrays of the basic type, a cacheful at a time. */
static NOINLINE void reduce_derived(enum op_code code, const void *left, const void *right, void *result, int64_t count,
                                    struct type *type)
{
    if (type->size == 0)
        return;
    struct type *basic = type->basic;
    struct cursor lefts = cursor_over(left, count, type), rights = cursor_over(right, count, type),
                  results = cursor_over(result, count, type);
    int64_t remaining = count * (type->size / basic->size);
    if (!lefts.type && basic->is_dense) {
        reduce_basic(code, lefts.base, rights.base, results.base, remaining, basic);
        return;
    }
    _Alignas(CACHE_LINE) char a[4 * KIB], b[4 * KIB];
    for (int64_t piece; remaining > 0; remaining -= piece) {
        piece = min64(remaining, (int64_t)sizeof a / basic->extent);
        struct cursor in_a = cursor_over(a, piece, basic), in_b = cursor_over(b, piece, basic), reduced = in_b;
        cursor_copy(&in_a, &lefts, piece * basic->size);
        cursor_copy(&in_b, &rights, piece * basic->size);
        reduce_basic(code, a, b, b, piece, basic);
        cursor_copy(&results, &reduced, piece * basic->size);
    }
}

static void call_user(const struct op *op, const char *in, char *inout, int64_t count, struct type *type)
{
    MPI_Datatype handle = AS_HANDLE(MPI_Datatype, object_lend(type, KIND_TYPE));
    struct callback_frame frame = callback_begin();
    if (op->stateful_function)
        op->stateful_function((void *)in, inout, count, handle, op->state);
    if (op->large_function)
        op->large_function((void *)in, inout, &(MPI_Count){count}, &handle);
    for (int64_t done = 0; op->function && done < count; done += INT_MAX)
        op->function((char *)in + done * type->extent, inout + done * type->extent,
                     &(int){(int)min64(count - done, INT_MAX)}, &handle);
    callback_end(frame);
    object_close(&type->scope.object);
}

void op_apply(const struct op *op, const void *left, const void *right, void *result, int64_t count, struct type *type)
{
    if (likely(op->code != OP_USER)) {
        if (likely(type->basic == type))
            reduce_basic(op->code, left, right, result, count, type);
        else
            reduce_derived(op->code, left, right, result, count, type);
        return;
    }
    if (result != right) {
        struct cursor to = cursor_over(result, count, type), from = cursor_over(right, count, type);
        cursor_copy(&to, &from, count * type->size);
    }
    if (count > 0)
        call_user(op, left, result, count, type);
}

int ferry_reduce_local(const void *inbuf, void *inoutbuf, int64_t count, struct type *datatype, struct op *op)
{
    if (inbuf == inoutbuf && inbuf != MPI_BOTTOM && count * datatype->size > 0)
        return fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same memory");
    int error = op_check(op, datatype);
    if (!error)
        op_apply(op, inbuf, inoutbuf, inoutbuf, count, datatype);
    return error;
}

static void destroy(struct object *object)
{
    free(object);
}

static int create(MPI_User_function *function, MPI_User_function_c *large_function, bool commutes, struct op **op)
{
    if (!function && !large_function)
        return fail(MPI_ERR_ARG, "user_fn is NULL");
    *op = must_allocate(sizeof **op);
    **op = (struct op){{0}, OP_USER, "a user's operation", commutes, function, large_function};
    object_init(&(*op)->object, destroy);
    return MPI_SUCCESS;
}

int ferry_op_create(MPI_User_function *user_fn, int commute, struct op **op)
{
    return create(user_fn, NULL, commute, op);
}

int ferry_op_create_c(MPI_User_function_c *user_fn, int commute, struct op **op)
{
    return create(NULL, user_fn, commute, op);
}

int ferry_op_free(struct op *op)
{
    return object_is_predefined(op) ? fail(MPI_ERR_OP, "op is %s, which cannot be freed", op->name) : MPI_SUCCESS;
}

int ferry_op_commutative(struct op *op, int *commute)
{
    *commute = op->commutes;
    return MPI_SUCCESS;
}
