/* Gives back the arguments that a type was made with. */
#include "generated/types.h"
#include "object/error.h"
#include "type/shape.h"

enum sort { INTEGERS, ADDRESSES, LARGE_COUNTS, SORT_COUNT };

/* Counts the arguments, and stores those of each sort that has an array. */
struct listing {
    bool is_large;
    int64_t counts[SORT_COUNT], type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    struct type *const *types;
};

static void put_as(struct listing *listing, enum sort sort, int64_t value)
{
    int64_t at = listing->counts[sort]++;
    if (sort == INTEGERS && listing->integers)
        listing->integers[at] = (int)value;
    if (sort == ADDRESSES && listing->addresses)
        listing->addresses[at] = value;
    if (sort == LARGE_COUNTS && listing->large_counts)
        listing->large_counts[at] = value;
}

/* For an argument that the large-count constructor widens. */
static void put(struct listing *listing, enum sort sort, int64_t value)
{
    put_as(listing, listing->is_large ? LARGE_COUNTS : sort, value);
}

static void put_array(struct listing *listing, enum sort sort, struct counts values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        put(listing, sort, counts_at(values, i));
}

/* Those from `first_wide` up to `end_of_wide` widen. */
static void put_recorded(struct listing *listing, const struct recipe *recipe, int64_t first_wide, int64_t end_of_wide)
{
    for (int i = 0; i < recipe->argument_count; i++)
        (i >= first_wide && i < end_of_wide ? put : put_as)(listing, INTEGERS, recipe->arguments[i]);
    listing->types = &recipe->oldtype;
    listing->type_count = recipe->oldtype != NULL;
}

static void list_arguments(const struct type *type, struct listing *listing)
{
    const struct shape *shape = &type->shape;
    const struct recipe *recipe = &type->recipe;
    enum sort of_displacements = shape->in_extents ? INTEGERS : ADDRESSES;
    listing->is_large = recipe->is_large;
    listing->types = shape_types(shape);
    listing->type_count = shape_type_count(shape);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_VALUE_INDEX:
        break;
    case MPI_COMBINER_CONTIGUOUS:
        put(listing, INTEGERS, shape->length);
        break;
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        put(listing, INTEGERS, shape->count);
        put(listing, INTEGERS, shape->length);
        put(listing, of_displacements, shape->stride);
        break;
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        put(listing, INTEGERS, shape->count);
        put(listing, INTEGERS, shape->length);
        put_array(listing, of_displacements, shape->displacements, shape->count);
        break;
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_STRUCT:
        put(listing, INTEGERS, shape->count);
        for (int64_t i = 0; i < shape->count; i++)
            put(listing, INTEGERS, shape_length(shape, i));
        for (int64_t i = 0; i < shape->count; i++)
            put(listing, of_displacements, shape_displacement(shape, i));
        break;
    case MPI_COMBINER_RESIZED:
        put(listing, ADDRESSES, shape->lb);
        put(listing, ADDRESSES, shape->extent);
        break;
    case MPI_COMBINER_SUBARRAY:
        put_recorded(listing, recipe, 1, 1 + 3 * recipe->arguments[0]);
        break;
    case MPI_COMBINER_DARRAY:
        put_recorded(listing, recipe, 3, 3 + recipe->arguments[2]);
        break;
    default:
        put_recorded(listing, recipe, 0, 0);
    }
}

static int check_not_large(const struct type *type)
{
    if (type->recipe.is_large)
        return fail(MPI_ERR_TYPE, "datatype was made by a large-count call, so only the _c form can describe it");
    return MPI_SUCCESS;
}

int ferry_type_get_envelope_c(struct type *datatype, int64_t *num_integers, int64_t *num_addresses,
                              int64_t *num_large_counts, int64_t *num_datatypes, int *combiner)
{
    struct listing listing = {0};
    list_arguments(datatype, &listing);
    *num_integers = listing.counts[INTEGERS];
    *num_addresses = listing.counts[ADDRESSES];
    *num_large_counts = listing.counts[LARGE_COUNTS];
    *num_datatypes = listing.type_count;
    *combiner = datatype->recipe.combiner;
    return MPI_SUCCESS;
}

int ferry_type_get_envelope(struct type *datatype, int *num_integers, int *num_addresses, int *num_datatypes,
                            int *combiner)
{
    int64_t integers, addresses, large_counts, types;
    ferry_type_get_envelope_c(datatype, &integers, &addresses, &large_counts, &types, combiner);
    *num_integers = (int)integers;
    *num_addresses = (int)addresses;
    *num_datatypes = (int)types;
    return check_not_large(datatype);
}

static int check_array(const char *name, const void *array, int64_t room, int64_t needed)
{
    if (room < needed)
        return fail(MPI_ERR_ARG, "max_%s is %" PRId64 ", and the datatype has %" PRId64, name, room, needed);
    return array || needed == 0 ? MPI_SUCCESS : fail(MPI_ERR_ARG, "array_of_%s is NULL", name);
}

int ferry_type_get_contents_c(struct type *datatype, int64_t max_integers, int64_t max_addresses,
                              int64_t max_large_counts, int64_t max_datatypes, int integers[], MPI_Aint addresses[],
                              MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    if (datatype->recipe.combiner == MPI_COMBINER_NAMED)
        return fail(MPI_ERR_TYPE, "datatype is %s, which is named and has no contents", type_label(datatype));
    struct listing needed = {0}, listing = {.integers = integers, .addresses = addresses, .large_counts = large_counts};
    list_arguments(datatype, &needed);
    int error;
    if ((error = check_array("integers", integers, max_integers, needed.counts[INTEGERS])) ||
        (error = check_array("addresses", addresses, max_addresses, needed.counts[ADDRESSES])) ||
        (error = check_array("large_counts", large_counts, max_large_counts, needed.counts[LARGE_COUNTS])) ||
        (error = check_array("datatypes", datatypes, max_datatypes, needed.type_count)))
        return error;
    list_arguments(datatype, &listing);
    for (int64_t i = 0; i < listing.type_count; i++)
        datatypes[i] = AS_HANDLE(MPI_Datatype, object_lend(listing.types[i], KIND_TYPE));
    return MPI_SUCCESS;
}

int ferry_type_get_contents(struct type *datatype, int max_integers, int max_addresses, int max_datatypes,
                            int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    int error = check_not_large(datatype);
    if (error)
        return error;
    return ferry_type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses, NULL,
                                     datatypes);
}
