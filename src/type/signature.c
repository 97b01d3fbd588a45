/* Counting the scalars in a stretch of packed data. */
#include "generated/types.h"
#include "object/error.h"
#include "object/status.h"
#include "type/shape.h"

static int64_t size_in(const struct type *type, enum measure measure)
{
    return measure == IN_BYTES ? type->size : measure == IN_SCALARS ? type->scalar_count : type->external_size;
}

int64_t type_measure(const struct type *type, int64_t amount, enum measure from, enum measure to)
{
    int64_t result = 0;
    while (amount > 0 && type->size > 0) {
        type = type->basic ? type->basic : type;
        result += amount / size_in(type, from) * size_in(type, to);
        amount %= size_in(type, from);
        const struct shape *shape = &type->shape;
        if (shape->count == 0)
            break;
        int64_t block = 0;
        for (; !shape->child; block++) {
            int64_t length = shape_length(shape, block), whole = length * size_in(shape->children[block], from);
            if (amount < whole)
                break;
            amount -= whole;
            result += length * size_in(shape->children[block], to);
        }
        type = shape_child(shape, block);
    }
    return result;
}

int ferry_get_elements(const MPI_Status *status, struct type *datatype, int64_t *count)
{
    int64_t bytes = status_bytes(status), scalars = type_measure(datatype, bytes, IN_BYTES, IN_SCALARS);
    *count = type_measure(datatype, scalars, IN_SCALARS, IN_BYTES) == bytes ? scalars : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int ferry_status_set_elements(MPI_Status *status, struct type *datatype, int64_t count)
{
    if (count < 0)
        return fail(MPI_ERR_COUNT, "count is %" PRId64 ", which is negative", count);
    if (datatype->size > 0 && (__int128)count * datatype->size / datatype->scalar_count > INT64_MAX - datatype->size)
        return fail(MPI_ERR_COUNT, "the size of %" PRId64 " elements overflows 64 bits", count);
    status_set_hidden(status, type_measure(datatype, count, IN_SCALARS, IN_BYTES), status_is_cancelled(status));
    return MPI_SUCCESS;
}
