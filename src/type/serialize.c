/* A description is a string of numbers, each in base 128 with its sign in the lowest bit. It lists the derived types
 * that the type is made of, each once and before its users, and ends with END and a reference to the type itself.
 * A reference is a predefined type's number, or minus a position in that list, counted from 1.
 * Each type's bounds are spelled out, so that the reader needs neither markers nor rules for padding. */
#include "type/serialize.h"

#include "object/error.h"
#include "type/shape.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    END = -1,
    HAS_LENGTHS = 1,
    HAS_DISPLACEMENTS = 2,
    HAS_CHILDREN = 4,
    IN_EXTENTS = 8,
    FEWEST_BYTES_OF_TYPE = 8,
};

static void put(FILE *stream, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        putc_unlocked((int)(bits & 0x7f) | 0x80, stream);
    putc_unlocked((int)bits, stream);
}

/* As differences, which are small. */
static void put_array(FILE *stream, struct counts counts, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        put(stream, (int64_t)((uint64_t)counts_at(counts, i) - (i > 0 ? counts_at(counts, i - 1) : 0)));
}

static void put_reference(FILE *stream, const struct type *type)
{
    put(stream, object_is_predefined(type) ? type->number : -type->serial_index);
}

static void put_type(FILE *stream, struct type *type, int64_t *listed)
{
    const struct shape *shape = &type->shape;
    if (object_is_predefined(type) || type->serial_index)
        return;
    for (int64_t i = 0; i < shape_type_count(shape); i++)
        put_type(stream, shape_child(shape, i), listed);
    type->serial_index = ++*listed;
    put(stream, (shape->lengths.items ? HAS_LENGTHS : 0) | (shape->displacements.items ? HAS_DISPLACEMENTS : 0) |
                    (shape->child ? 0 : HAS_CHILDREN) | (shape->in_extents ? IN_EXTENTS : 0));
    const int64_t fields[] = {shape->count,  shape->length, shape->shortfall, shape->first,
                              shape->stride, type->lb,      type->extent};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        put(stream, fields[i]);
    put_array(stream, shape->lengths, shape->lengths.items ? shape->count : 0);
    put_array(stream, shape->displacements, shape->displacements.items ? shape->count : 0);
    for (int64_t i = 0; i < shape_type_count(shape); i++)
        put_reference(stream, shape_child(shape, i));
}

static void unmark(struct type *type)
{
    if (!type->serial_index)
        return;
    type->serial_index = 0;
    for (int64_t i = 0; i < shape_type_count(&type->shape); i++)
        unmark(shape_child(&type->shape, i));
}

static bool describe(struct type *type)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    if (!stream)
        return false;
    put_type(stream, type, &(int64_t){0});
    put(stream, END);
    put_reference(stream, type);
    unmark(type);
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed) {
        free(bytes);
        return false;
    }
    type->description = bytes;
    type->description_length = (int64_t)length;
    return true;
}

int type_serialize(struct type *type, const void **bytes, int64_t *length)
{
    if (!type->description && !describe(type))
        return fail_for_memory("the datatype's description");
    *bytes = type->description;
    *length = type->description_length;
    return MPI_SUCCESS;
}

struct reader {
    const uint8_t *next, *end;
    struct type **listed;
    int64_t listed_count;
    int error;
};

static void require(struct reader *reader, bool condition)
{
    if (!condition && !reader->error)
        reader->error = fail(MPI_ERR_TYPE, "the description of a datatype is malformed");
}

static int64_t get(struct reader *reader)
{
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7) {
        bits |= (uint64_t)(*reader->next & 0x7f) << shift;
        if (*reader->next++ < 0x80)
            return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    require(reader, false);
    return 0;
}

/* Every item takes a byte or more, so the description's length bounds the memory. */
static void *allocate(struct reader *reader, int64_t count, size_t item_size)
{
    require(reader, count <= reader->end - reader->next);
    void *items = reader->error ? NULL : calloc(count + 1, item_size);
    if (!items && !reader->error)
        reader->error = fail_for_memory("a datatype's description");
    return items;
}

static struct counts get_array(struct reader *reader, int64_t count, int64_t lowest)
{
    int64_t *items = allocate(reader, count, sizeof *items);
    for (int64_t i = 0; items && i < count; i++) {
        items[i] = (int64_t)((uint64_t)get(reader) + (i > 0 ? items[i - 1] : 0));
        require(reader, items[i] >= lowest);
    }
    return (struct counts){items, true};
}

static struct type *get_reference(struct reader *reader)
{
    int64_t number = get(reader);
    struct type *type =
        number < 0 && number >= -reader->listed_count ? reader->listed[-number - 1] : type_from_number(number);
    require(reader, type);
    return type;
}

static void get_type(struct reader *reader, int64_t flags)
{
    struct shape shape = {.in_extents = flags & IN_EXTENTS};
    int64_t lb, extent, ub;
    int64_t *const fields[] = {&shape.count,  &shape.length, &shape.shortfall, &shape.first,
                               &shape.stride, &lb,           &extent};
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
        *fields[i] = get(reader);
    require(reader, shape.count >= 0 && shape.shortfall >= 0 && shape.shortfall <= shape.length);
    require(reader, !(flags & HAS_CHILDREN && flags & IN_EXTENTS));
    require(reader, !__builtin_add_overflow(lb, extent, &ub) && extent != INT64_MIN);
    if (flags & HAS_LENGTHS)
        shape.lengths = get_array(reader, shape.count, 0);
    if (flags & HAS_DISPLACEMENTS)
        shape.displacements = get_array(reader, shape.count, INT64_MIN);
    if (flags & HAS_CHILDREN)
        shape.children = allocate(reader, shape.count, sizeof *shape.children);
    else
        shape.child = get_reference(reader);
    for (int64_t i = 0; shape.children && i < shape.count; i++)
        shape.children[i] = get_reference(reader);

    struct type *type = NULL;
    if (!reader->error)
        reader->error = type_build(&shape, &type);
    if (type) {
        type->lb = lb;
        type->extent = extent;
        reader->listed[reader->listed_count++] = type;
    }
    free((void *)shape.lengths.items);
    free((void *)shape.displacements.items);
    free(shape.children);
}

int type_deserialize(const void *bytes, int64_t length, struct type **type)
{
    struct reader reader = {.next = bytes, .end = (const uint8_t *)bytes + length};
    reader.listed = allocate(&reader, length / FEWEST_BYTES_OF_TYPE, sizeof *reader.listed);
    for (int64_t flags; !reader.error && (flags = get(&reader)) != END;)
        get_type(&reader, flags);
    struct type *whole = reader.error ? NULL : get_reference(&reader);
    require(&reader, reader.next == reader.end);
    if (whole && !reader.error)
        reader.error = type_commit(whole);
    *type = whole && !reader.error ? object_retain(whole) : NULL;
    for (int64_t i = 0; i < reader.listed_count; i++)
        object_release(reader.listed[i]);
    free(reader.listed);
    return reader.error;
}
