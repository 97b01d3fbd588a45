#include "io/datarep.h"

#include "generated/io.h"
#include "object/error.h"
#include "type/external32.h"
#include "type/shape.h"

#include <limits.h>

const struct datarep datarep_native = {.name = "native", .kind = DATAREP_NATIVE};
static const struct datarep internal = {.name = "internal", .kind = DATAREP_NATIVE, .next = &datarep_native};
static const struct datarep external32 = {.name = "external32", .kind = DATAREP_EXTERNAL32, .next = &internal};

/* The standard has no way to remove one. */
static const struct datarep *newest = &external32;

static const struct datarep *find(const char *name)
{
    const struct datarep *datarep = newest;
    /* Programs write "NATIVE" too. */
    while (datarep && (datarep->kind == DATAREP_USER ? strcmp : strcasecmp)(datarep->name, name) != 0)
        datarep = datarep->next;
    return datarep;
}

int datarep_find(const char *name, const struct datarep **datarep)
{
    if ((*datarep = find(name)))
        return MPI_SUCCESS;
    return fail(MPI_ERR_UNSUPPORTED_DATAREP,
                "datarep is \"%s\", which is not \"native\", \"internal\", \"external32\" or a registered one", name);
}

static int add(struct datarep model)
{
    if (!*model.name || strlen(model.name) >= MPI_MAX_DATAREP_STRING)
        return fail(MPI_ERR_ARG, "datarep must have from 1 to %d characters", MPI_MAX_DATAREP_STRING - 1);
    if (find(model.name))
        return fail(MPI_ERR_DUP_DATAREP, "the representation \"%s\" exists already", model.name);
    if (!model.extent)
        return fail(MPI_ERR_ARG, "dtype_file_extent_fn is NULL");
    model.name = must_duplicate(model.name);
    model.kind = DATAREP_USER;
    model.next = newest;
    newest = memcpy(must_allocate(sizeof model), &model, sizeof model);
    return MPI_SUCCESS;
}

int ferry_register_datarep(const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
                           MPI_Datarep_conversion_function *write_conversion_fn,
                           MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state)
{
    return add((struct datarep){.name = datarep,
                                .convert = {read_conversion_fn, write_conversion_fn},
                                .extent = dtype_file_extent_fn,
                                .state = extra_state});
}

int ferry_register_datarep_c(const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn,
                             MPI_Datarep_conversion_function_c *write_conversion_fn,
                             MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state)
{
    return add((struct datarep){.name = datarep,
                                .convert_large = {read_conversion_fn, write_conversion_fn},
                                .extent = dtype_file_extent_fn,
                                .state = extra_state});
}

static int scalar_layout(const struct datarep *datarep, struct type *scalar, struct type **layout)
{
    MPI_Datatype handle = AS_HANDLE(MPI_Datatype, object_lend(scalar, KIND_TYPE));
    MPI_Aint extent = 0;
    int result = UNLOCKED(datarep->extent(handle, &extent, datarep->state));
    object_close(&scalar->scope.object);
    if (result || extent <= 0)
        return fail(MPI_ERR_CONVERSION, "the extent function of \"%s\" returned %d, and an extent of %ld for %s",
                    datarep->name, result, (long)extent, type_label(scalar));
    return type_build_committed(&(struct shape){.count = 1, .length = extent, .child = type_byte}, layout);
}

/* Builds the same shape again, over scalars of the sizes that the user gives. */
static int user_layout(const struct datarep *datarep, struct type *type, struct type **layout)
{
    struct shape shape = type->shape;
    if (type->size == 0)
        return type_commit(*layout = object_retain(type));
    if (shape.count == 0)
        return scalar_layout(datarep, type, layout);
    int64_t count = shape_type_count(&shape);
    struct type **children = calloc(count, sizeof *children);
    if (!children)
        return fail_for_memory("the datatype's layout in the file");
    int error = MPI_SUCCESS;
    for (int64_t i = 0; i < count && !error; i++)
        error = user_layout(datarep, shape_child(&shape, i), &children[i]);
    if (shape.child)
        shape.child = children[0];
    else
        shape.children = children;
    if (!error && !(error = type_build_committed(&shape, layout))) {
        (*layout)->has_lb_marker = type->has_lb_marker;
        (*layout)->has_ub_marker = type->has_ub_marker;
    }
    for (int64_t i = 0; i < count; i++)
        object_release(children[i]);
    free(children);
    return error;
}

int datarep_layout(const struct datarep *datarep, struct type *type, struct type **layout)
{
    *layout = NULL;
    if (datarep->kind == DATAREP_EXTERNAL32)
        return external32_layout(type, layout);
    if (datarep->kind == DATAREP_USER)
        return user_layout(datarep, type, layout);
    *layout = object_retain(type);
    return MPI_SUCCESS;
}

int datarep_size(const struct datarep *datarep, struct type *type, int64_t *size)
{
    *size = datarep->kind == DATAREP_EXTERNAL32 ? type->external_size : type->size;
    if (datarep->kind != DATAREP_USER)
        return MPI_SUCCESS;
    struct type *layout;
    int error = datarep_layout(datarep, type, &layout);
    if (layout)
        *size = layout->size;
    object_release(layout);
    return error;
}

/* A function that counts in an int gets the scalars in as many calls as that needs. */
static int call_conversion(const struct datarep *datarep, enum io_direction direction, void *buffer, struct type *type,
                           int64_t scalars, char *encoded, int64_t element_bytes)
{
    MPI_Datarep_conversion_function *convert = datarep->convert[direction];
    MPI_Datarep_conversion_function_c *convert_large = datarep->convert_large[direction];
    int64_t most = convert ? INT_MAX / type->scalar_count * type->scalar_count : scalars;
    if (convert && most == 0)
        return fail(MPI_ERR_CONVERSION, "datatype is too large for \"%s\"; register it with MPI_Register_datarep_c",
                    datarep->name);
    MPI_Datatype handle = AS_HANDLE(MPI_Datatype, object_lend(type, KIND_TYPE));
    int result = 0;
    for (int64_t done = 0; done < scalars && !result; done += most) {
        char *next = encoded + done / type->scalar_count * element_bytes;
        int64_t count = min64(most, scalars - done);
        result = UNLOCKED(convert ? convert(buffer, handle, (int)count, next, done, datarep->state)
                                  : convert_large(buffer, handle, count, next, done, datarep->state));
    }
    object_close(&type->scope.object);
    return result ? fail(MPI_ERR_CONVERSION, "the conversion function of \"%s\" returned %d", datarep->name, result)
                  : MPI_SUCCESS;
}

int datarep_encode(const struct datarep *datarep, void *buffer, int64_t count, struct type *type, char *encoded)
{
    if (datarep->kind == DATAREP_EXTERNAL32) {
        struct cursor data = cursor_over(buffer, count, type);
        external32_encode(&data, type, count * type->size, encoded);
        return MPI_SUCCESS;
    }
    int64_t each;
    int error = datarep_size(datarep, type, &each);
    return error ? error : call_conversion(datarep, WRITING, buffer, type, count * type->scalar_count, encoded, each);
}

int datarep_decode(const struct datarep *datarep, void *buffer, struct type *type, char *encoded, int64_t *bytes)
{
    if (datarep->kind == DATAREP_EXTERNAL32) {
        struct cursor data = cursor_over(buffer, INT64_MAX, type);
        *bytes = type_measure(type, *bytes, IN_EXTERNAL32, IN_BYTES);
        external32_decode(&data, type, *bytes, encoded);
        return MPI_SUCCESS;
    }
    int64_t each;
    int error = datarep_size(datarep, type, &each);
    if (error)
        return error;
    /* Of an element that the end of the file cuts short, the scalars count where they are all alike. */
    int64_t scalars = *bytes / each * type->scalar_count;
    if (type->basic && type->basic->scalar_count == 1)
        scalars = *bytes / (each / type->scalar_count);
    *bytes = type_measure(type, scalars, IN_SCALARS, IN_BYTES);
    return call_conversion(datarep, READING, buffer, type, scalars, encoded, each);
}
