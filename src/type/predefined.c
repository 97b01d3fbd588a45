/* The predefined datatypes: those with names, and those that are made when first asked for. */
#include "base/memory.h"
#include "generated/types.h"
#include "object/error.h"
#include "type/plain.h"
#include "type/shape.h"

#include <float.h>

#define MPI_C_FLOAT16 MPIX_C_FLOAT16

enum number {
#define BASIC(name, ...) NUMBER_##name,
#define PAIR(name, ...) NUMBER_##name,
#include "type/predefined.def"
    NAMED_COUNT
};

/* A pair with no name has the number (value + 1) * PAIR_RADIX + index. */
enum { PAIR_RADIX = 128 };
_Static_assert((int)NAMED_COUNT < PAIR_RADIX && PAIR_RADIX * PAIR_RADIX <= TYPE_NUMBER_LIMIT, "numbers are distinct");

static const struct row {
    MPI_Datatype handle;
    const char *name;
    uint8_t element, class, size, external_size, value, index;
} rows[] = {
#define BASIC(name, size, external_size, element, class) \
    {MPI_##name, "MPI_" #name, ELEMENT_##element, CLASS_##class, size, external_size},
#define PAIR(name, value_, index_, element) \
    {MPI_##name, "MPI_" #name, ELEMENT_##element, CLASS_PAIR, .value = NUMBER_##value_, .index = NUMBER_##index_},
#include "type/predefined.def"
};

static struct type types[NAMED_COUNT];
struct type *const type_byte = &types[NUMBER_BYTE];

/* Asking twice for one of these gives the same handle. */
static struct unnamed {
    struct unnamed *next;
    struct type *type;
} * unnamed_types;

static void keep(struct type *type)
{
    struct unnamed *entry = must_allocate(sizeof *entry);
    *entry = (struct unnamed){unnamed_types, type};
    unnamed_types = entry;
    type_make_permanent(type);
}

static struct shape pair_shape(struct type **members)
{
    int64_t index_offset = round_up(members[0]->size, members[1]->alignment);
    return (struct shape){.count = 2, .length = 1, .stride = index_offset, .children = members, .is_padded = true};
}

struct plain_type plain_types[PREDEFINED_INDICES];

AT_LOAD void predefine(void)
{
    static struct type *members[NAMED_COUNT][2];
    for (int number = 0; number < NAMED_COUNT; number++) {
        const struct row *row = &rows[number];
        struct type *type = &types[number];
        if (row->class == CLASS_PAIR) {
            members[number][0] = &types[row->value];
            members[number][1] = &types[row->index];
            type->shape = pair_shape(members[number]);
            type_survey(type);
        } else {
            type->size = type->extent = type->true_extent = row->size;
            type->external_size = row->external_size;
            type->scalar_count = row->size > 0;
            type->alignment = row->class == CLASS_COMPLEX ? row->size / 2 : row->size;
        }
        object_predefine(&type->scope.object, KIND_TYPE, HANDLE_BITS(row->handle));
        type->scope.kind = KIND_TYPE;
        type->scope.name = row->name;
        type->recipe.combiner = MPI_COMBINER_NAMED;
        type->basic = type;
        type->element = row->element;
        type->class = row->class;
        type->number = number;
        if (type_commit(type))
            die("out of memory for the predefined datatypes");
        if (type->is_dense && type->true_lb == 0)
            plain_types[handle_index(type->scope.object.handle)] =
                (struct plain_type){type->scope.object.handle, (uint16_t)type->size, type_is_integer(type)};
    }
#ifdef FERRY_MPICH_ABI
    types[NUMBER_C_FLOAT16].scope.name = "MPIX_C_FLOAT16";
#endif
    types[NUMBER_LB].has_lb_marker = types[NUMBER_UB].has_ub_marker = true;
}

struct type *type_pair(struct type *value, struct type *index)
{
    if (!(type_is_integer(value) || value->class == CLASS_FLOATING) || !type_is_integer(index))
        return NULL;
    for (struct type *type = types; type < types + NAMED_COUNT; type++)
        if (type->class == CLASS_PAIR && type->shape.children[0] == value && type->shape.children[1] == index)
            return type;
    int number = (value->number + 1) * PAIR_RADIX + index->number;
    for (struct unnamed *each = unnamed_types; each; each = each->next)
        if (each->type->number == number)
            return each->type;
    struct type *members[] = {value->basic, index->basic}, *pair;
    struct shape shape = pair_shape(members);
    if (type_build_committed(&shape, &pair))
        return NULL;
    pair->recipe.combiner = MPI_COMBINER_VALUE_INDEX;
    pair->basic = pair;
    pair->class = CLASS_PAIR;
    pair->number = number;
    keep(pair);
    return pair;
}

struct type *type_from_number(int64_t number)
{
    if (number >= 0 && number < NAMED_COUNT)
        return &types[number];
    int64_t value = number / PAIR_RADIX - 1, index = number % PAIR_RADIX;
    if (number < PAIR_RADIX || value >= NAMED_COUNT || index >= NAMED_COUNT)
        return NULL;
    return type_pair(&types[value], &types[index]);
}

static int hand_over(struct type *type, struct type **result)
{
    *result = type ? object_retain(type) : NULL;
    return MPI_SUCCESS;
}

int ferry_type_get_value_index(struct type *value_type, struct type *index_type, struct type **pair_type)
{
    struct type *pair = type_pair(value_type, index_type);
#ifdef FERRY_MPICH_ABI
    /* MPICH has only the named pairs, and programs built for it (mpi4py) mishandle any other. */
    if (pair && pair->recipe.combiner != MPI_COMBINER_NAMED)
        pair = NULL;
#endif
    return hand_over(pair, pair_type);
}

int ferry_type_match_size(int typeclass, int size, struct type **datatype)
{
    enum type_class class = typeclass == MPI_TYPECLASS_INTEGER   ? CLASS_OTHER_INTEGER
                            : typeclass == MPI_TYPECLASS_REAL    ? CLASS_FLOATING
                            : typeclass == MPI_TYPECLASS_COMPLEX ? CLASS_COMPLEX
                                                                 : CLASS_NONE;
    if (class == CLASS_NONE)
        return fail(MPI_ERR_ARG, "typeclass is %d, which is no MPI_TYPECLASS_ constant", typeclass);
    for (int number = NUMBER_INTEGER1; number <= NUMBER_COMPLEX32; number++)
        if (types[number].class == class && types[number].size == size)
            return hand_over(&types[number], datatype);
    return fail(MPI_ERR_ARG, "no datatype of that class has a size of %d bytes", size);
}

/* The kinds that selected_real_kind and selected_int_kind choose among, the narrowest first. */
static const struct {
    int precision, range;
    enum number real, complex;
} real_kinds[] = {
    {6, 37, NUMBER_REAL4, NUMBER_COMPLEX8},
    {15, 307, NUMBER_REAL8, NUMBER_COMPLEX16},
#if LDBL_MANT_DIG == 64
    {18, 4931, NUMBER_LONG_DOUBLE, NUMBER_C_LONG_DOUBLE_COMPLEX},
#endif
    {33, 4931, NUMBER_REAL16, NUMBER_COMPLEX32},
};
static const struct {
    int range;
    enum number integer;
} integer_kinds[] = {
    {2, NUMBER_INTEGER1}, {4, NUMBER_INTEGER2}, {9, NUMBER_INTEGER4}, {18, NUMBER_INTEGER8}, {38, NUMBER_INTEGER16},
};

static int f90_type(int combiner, const int64_t *arguments, int count, struct type *basic, struct type **newtype)
{
    size_t bytes = count * sizeof *arguments;
    for (struct unnamed *each = unnamed_types; each; each = each->next)
        if (each->type->recipe.combiner == combiner && memcmp(each->type->recipe.arguments, arguments, bytes) == 0)
            return hand_over(each->type, newtype);
    struct type *type;
    int error = type_build_committed(&(struct shape){.count = 1, .length = 1, .child = basic}, &type);
    if (error)
        return error;
    type->recipe = (struct recipe){combiner, false, count, memcpy(must_allocate(bytes), arguments, bytes)};
    type->element = basic->element;
    type->class = basic->class;
    type->number = basic->number;
    keep(type);
    return hand_over(type, newtype);
}

static int f90_floating(int combiner, int p, int r, struct type **newtype)
{
    if (p == MPI_UNDEFINED && r == MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "p and r are both MPI_UNDEFINED");
    for (size_t i = 0; i < ARRAY_LENGTH(real_kinds); i++) {
        enum number number = combiner == MPI_COMBINER_F90_REAL ? real_kinds[i].real : real_kinds[i].complex;
        if (p <= real_kinds[i].precision && r <= real_kinds[i].range)
            return f90_type(combiner, (int64_t[]){p, r}, 2, &types[number], newtype);
    }
    return fail(MPI_ERR_ARG, "no Fortran real has a precision of %d digits and an exponent range of %d", p, r);
}

int ferry_type_create_f90_real(int p, int r, struct type **newtype)
{
    return f90_floating(MPI_COMBINER_F90_REAL, p, r, newtype);
}

int ferry_type_create_f90_complex(int p, int r, struct type **newtype)
{
    return f90_floating(MPI_COMBINER_F90_COMPLEX, p, r, newtype);
}

int ferry_type_create_f90_integer(int r, struct type **newtype)
{
    for (size_t i = 0; i < ARRAY_LENGTH(integer_kinds); i++)
        if (r <= integer_kinds[i].range)
            return f90_type(MPI_COMBINER_F90_INTEGER, (int64_t[]){r}, 1, &types[integer_kinds[i].integer], newtype);
    return fail(MPI_ERR_ARG, "no Fortran integer has a range of %d digits", r);
}
