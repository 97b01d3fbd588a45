#include "type/external32.h"

#include "object/error.h"
#include "type/floats.h"
#include "type/shape.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "external32 is the reverse of the native order");

struct conversion {
    struct cursor *data;
    char *external;
    bool encodes;
};

#define REVERSE_EACH(bits)                               \
    for (int64_t at = 0; at < bytes; at += (bits) / 8) { \
        uint##bits##_t word;                             \
        memcpy(&word, from + at, sizeof word);           \
        word = __builtin_bswap##bits(word);              \
        memcpy(to + at, &word, sizeof word);             \
    }

static void reverse_each(char *to, const char *from, int64_t bytes, int64_t width)
{
    if (width == 8) {
        REVERSE_EACH(64)
    } else if (width == 4) {
        REVERSE_EACH(32)
    } else {
        for (int64_t at = 0; at < bytes; at++)
            to[at] = from[at ^ (width - 1)];
    }
}

/* In place, between long double and binary128. */
static void convert_long_doubles(char *values, int64_t bytes, bool to_quad)
{
    for (int64_t at = 0; at < bytes; at += sizeof(quad_float)) {
        union {
            long double native;
            quad_float quad;
        } value;
        memcpy(&value, values + at, sizeof value);
        if (to_quad)
            value.quad = value.native;
        else
            value.native = (long double)value.quad;
        memcpy(values + at, &value, sizeof value);
    }
}

/* For the integers that external32 makes narrower. It keeps their low bytes. */
static void convert_narrowed(bool encodes, const struct type *scalar, char *native, char *external, int64_t count)
{
    for (; count > 0; count--, native += scalar->size, external += scalar->external_size) {
        if (encodes) {
            reverse_each(external, native, scalar->external_size, scalar->external_size);
        } else {
            memset(native, scalar->element == ELEMENT_I64 && external[0] & 0x80 ? 0xff : 0, scalar->size);
            reverse_each(native, external, scalar->external_size, scalar->external_size);
        }
    }
}

static NOINLINE void convert_scalars(struct conversion *conversion, const struct type *scalar, int64_t bytes)
{
    char native[4 * KIB];
    bool encodes = conversion->encodes;
    bool is_long_double = scalar->element == ELEMENT_LONG_DOUBLE || scalar->element == ELEMENT_LONG_DOUBLE_COMPLEX;
    int64_t width = scalar->class == CLASS_COMPLEX ? scalar->size / 2 : scalar->size;
    for (int64_t piece; bytes > 0; bytes -= piece) {
        char *external = conversion->external;
        piece = min64(bytes, sizeof native);
        if (encodes)
            cursor_pack(conversion->data, native, piece);
        if (encodes && is_long_double)
            convert_long_doubles(native, piece, true);
        if (scalar->external_size < scalar->size)
            convert_narrowed(encodes, scalar, native, external, piece / scalar->size);
        else
            reverse_each(encodes ? external : native, encodes ? native : external, piece, width);
        if (!encodes && is_long_double)
            convert_long_doubles(native, piece, false);
        if (!encodes)
            cursor_unpack(conversion->data, native, piece);
        conversion->external += piece / scalar->size * scalar->external_size;
    }
}

/* Follows the signature of a sequence of elements, from `position` in their packed form. */
static void convert(struct conversion *conversion, const struct type *type, int64_t position, int64_t bytes)
{
    if (bytes == 0)
        return;
    while (type->shape.child || (type->basic && type->basic != type))
        type = type->basic ? type->basic : type->shape.child;
    const struct shape *shape = &type->shape;
    if (shape->count == 0) {
        convert_scalars(conversion, type, bytes);
        return;
    }
    position %= type->size;
    for (int64_t block = 0; bytes > 0; block = block + 1 < shape->count ? block + 1 : 0) {
        int64_t whole = shape_length(shape, block) * shape->children[block]->size;
        int64_t piece = clamp64(whole - position, 0, bytes);
        convert(conversion, shape->children[block], position, piece);
        position = max64(position - whole, 0);
        bytes -= piece;
    }
}

int64_t external32_encode(struct cursor *data, const struct type *type, int64_t bytes, void *external)
{
    struct conversion conversion = {data, external, true};
    convert(&conversion, type, data->position, bytes);
    return conversion.external - (char *)external;
}

int64_t external32_decode(struct cursor *data, const struct type *type, int64_t bytes, const void *external)
{
    struct conversion conversion = {data, (char *)external, false};
    convert(&conversion, type, data->position, bytes);
    return conversion.external - (const char *)external;
}

/* The children's layouts are made. */
static NOINLINE int build_layout(struct type *type)
{
    struct shape shape = type->shape;
    if (object_is_predefined(type)) {
        shape = (struct shape){.count = 1, .length = type->external_size, .child = type_byte};
    } else if (shape.child) {
        shape.child = shape.child->external_layout;
    } else {
        if (!(shape.children = reallocarray(NULL, shape.count + 1, sizeof *shape.children)))
            return fail_for_memory("the datatype's layout in external32");
        for (int64_t i = 0; i < shape.count; i++)
            shape.children[i] = type->shape.children[i]->external_layout;
    }
    int error = type_build_committed(&shape, &type->external_layout);
    free(shape.children);
    if (!error) {
        type->external_layout->has_lb_marker = type->has_lb_marker;
        type->external_layout->has_ub_marker = type->has_ub_marker;
    }
    return error;
}

static int make_layout(struct type *type)
{
    int error = MPI_SUCCESS;
    if (type->external_layout)
        return error;
    for (int64_t i = 0; i < shape_type_count(&type->shape) && !error; i++)
        error = make_layout(shape_child(&type->shape, i));
    return error ? error : build_layout(type);
}

int external32_layout(struct type *type, struct type **layout)
{
    int error = make_layout(type);
    *layout = error ? NULL : object_retain(type->external_layout);
    return error;
}
