/* Random types against their naive type maps, cut at random offsets. */
// uses: internals
// run: 0
#include "model.h"
#include "type/external32.h"
#include "type/serialize.h"

static long random_piece(long remaining)
{
    return min64(between(1, between(0, 1) ? 40 : 20000), remaining);
}

static void check_bounds(const struct model *model, const struct type *type)
{
    long lowest = 0, highest = 0;
    for (int e = 0; e < model->count; e++) {
        struct entry entry = model->entries[e];
        lowest = e == 0 ? entry.offset : min64(lowest, entry.offset);
        highest = e == 0 ? entry.offset + entry.size : max64(highest, entry.offset + entry.size);
    }
    CHECK_EQUAL(type->size, model->size);
    CHECK_EQUAL(type->lb, model->lb);
    CHECK_EQUAL(type->extent, extent_of(model));
    CHECK_EQUAL(type->true_lb, lowest);
    CHECK_EQUAL(type->true_extent, highest - lowest);
}

static void check_copies(const struct sample *sample, struct type *type)
{
    unsigned char *memory = patterned(sample->span, 1), *packed = malloc(sample->bytes + 1);
    struct cursor cursor = cursor_over(memory + sample->origin, sample->count, type);
    while (cursor.position < sample->bytes)
        cursor_pack(&cursor, packed + cursor.position, random_piece(sample->bytes - cursor.position));
    check_packed(sample, memory, packed);
    if (!sample->overlaps) {
        memset(memory, 0, sample->span);
        for (long end = sample->bytes, piece; end > 0; end -= piece) {
            piece = random_piece(end);
            cursor.position = end - piece;
            cursor_unpack(&cursor, packed + cursor.position, piece);
        }
        check_unpacked(sample, memory, packed);
    }
    free(memory);
    free(packed);
}

static void check_runs(const struct sample *sample, struct type *type)
{
    struct cursor cursor = cursor_over((void *)sample->origin, sample->count, type);
    for (long at = 0; at < sample->bytes;) {
        struct run runs[9];
        int count = cursor_runs(&cursor, random_piece(sample->bytes - at), runs, between(1, LENGTH(runs)));
        CHECK(count > 0);
        for (int i = 0; i < count; i++) {
            CHECK(i == 0 || runs[i].offset != runs[i - 1].offset + runs[i - 1].length);
            for (long byte = 0; byte < runs[i].length; byte++)
                CHECK_EQUAL((intptr_t)cursor.base + runs[i].offset + byte, sample->places[at++]);
        }
        CHECK_EQUAL(cursor.position, at);
    }
}

/* The model's scalars keep their sizes in external32, and so are only reversed. */
static void check_signature(const struct sample *sample, struct type *type)
{
    const struct model *model = &sample->model;
    unsigned char *memory = patterned(sample->span, 2), *external = malloc(sample->bytes + 1);
    struct cursor cursor = cursor_over(memory + sample->origin, sample->count, type);
    int cut = between(0, sample->count * model->count);
    long first = type_measure(type, cut, IN_SCALARS, IN_BYTES), at = 0;
    CHECK_EQUAL(external32_encode(&cursor, type, first, external), first);
    CHECK_EQUAL(external32_encode(&cursor, type, sample->bytes - first, external + first), sample->bytes - first);
    for (int scalar = 0; scalar < sample->count * model->count; scalar++) {
        int size = model->entries[scalar % model->count].size;
        if (scalar == cut) {
            CHECK_EQUAL(first, at);
            CHECK_EQUAL(type_measure(type, at + size - 1, IN_BYTES, IN_SCALARS), cut);
        }
        for (int byte = 0; byte < size; byte++)
            CHECK(external[at + byte] == memory[sample->places[at + size - 1 - byte]]);
        at += size;
    }
    memset(memory, 0, sample->span);
    cursor.position = 0;
    CHECK_EQUAL(external32_decode(&cursor, type, sample->bytes, external), sample->bytes);
    for (at = 0; at < sample->bytes && !sample->overlaps; at++)
        CHECK(memory[sample->places[at]] == pattern_byte(sample->places[at], 2));
    free(memory);
    free(external);
}

/* A damaged description is refused, or else is some valid type. */
static void fuzz_description(const unsigned char *bytes, int length)
{
    unsigned char *damaged = malloc(length);
    for (int round = 0; round < 20; round++) {
        struct type *type;
        memcpy(damaged, bytes, length);
        CHECK_EQUAL(type_deserialize(damaged, between(0, length - 1), &type), MPI_ERR_TYPE);
        for (int start = between(0, length - 1), end = start + between(1, 9); start < min64(end, length); start++)
            damaged[start] = round % 2 ? between(0, 255) : damaged[start] | 0x80;
        int error = type_deserialize(damaged, length, &type);
        CHECK(!error == !!type);
        if (type && type->size > 0) {
            struct cursor cursor = cursor_over(NULL, 1, type);
            struct run run;
            cursor.position = type->size - 1;
            CHECK(cursor_runs(&cursor, 1, &run, 1) == 1);
            run.offset += (intptr_t)cursor.base;
            CHECK(run.offset >= type->true_lb && run.offset < type->true_lb + type->true_extent);
        }
        object_release(type);
    }
    free(damaged);
}

static void random_types(void)
{
    for (int round = 0; round < 1500; round++) {
        struct sample sample = random_sample();
        struct type *type = type_from_handle(sample.model.type), *copy;
        const void *description;
        int64_t length;
        CHECK(!type_serialize(type, &description, &length) && !type_deserialize(description, length, &copy));
        CHECK(copy->basic == type->basic);
        check_bounds(&sample.model, type);
        check_bounds(&sample.model, copy);
        check_copies(&sample, type);
        check_runs(&sample, copy);
        check_signature(&sample, type);
        fuzz_description(description, (int)length);
        object_release(copy);
        free_sample(&sample);
    }
}

static void external_layouts(void)
{
    MPI_Datatype portable, in_bytes;
    struct type *layout;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &portable);
    MPI_Type_create_hvector(2, 1, 100, portable, &in_bytes);
    CHECK(!external32_layout(type_from_handle(in_bytes), &layout));
    CHECK_EQUAL(layout->size, 6 * 4);
    CHECK_EQUAL(layout->extent, 100 + 5 * 4);
    object_release(layout);
    MPI_Type_free(&portable);
    MPI_Type_free(&in_bytes);
}

TEST_MAIN(random_types, external_layouts)
