#include "fortran/sections.h"

#include "base/memory.h"
#include "fortran/arguments.h"

/* Fills in the shape, with dimensions merged where they adjoin. Returns false for a contiguous array. */
static bool read_shape(struct section *section, const struct descriptor *array)
{
    int rank = 0;
    for (int i = 0; i < array->rank; i++) {
        int64_t extent = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        int64_t stride = array->dimensions[i].stride * (array->span ? array->span : (ptrdiff_t)array->element_bytes);
        if (extent <= 0) /* It is empty, or of assumed size. */
            return false;
        if (rank > 0 && stride == section->strides[rank - 1] * section->extents[rank - 1]) {
            section->extents[rank - 1] *= extent;
        } else if (extent > 1) {
            section->extents[rank] = extent;
            section->strides[rank++] = stride;
        }
    }
    section->base = array->base;
    section->element_bytes = (int64_t)array->element_bytes;
    section->rank = rank;
    return section->element_bytes > 0 && (rank > 1 || (rank == 1 && section->strides[0] != section->element_bytes));
}

/* Returns NULL for a contiguous array. */
static struct section *add_section(struct sections **sections, const struct descriptor *array, bool is_written)
{
    struct section shape;
    if (likely(!read_shape(&shape, array)))
        return NULL;
    shape.is_written = is_written;
    shape.copy = NULL;
    shape.type = MPI_DATATYPE_NULL;
    if (!*sections)
        *sections = must_allocate(sizeof **sections);
    return memcpy(&(*sections)->items[(*sections)->count++], &shape, sizeof shape);
}

static void *refuse(struct sections *sections, int error, const char *problem)
{
    sections->error = error;
    sections->problem = problem;
    return NULL;
}

static int64_t element_count(const struct section *section, int rank)
{
    int64_t count = 1;
    for (int i = 0; i < rank; i++)
        count *= section->extents[i];
    return count;
}

/* Moves the first `rank` dimensions at `place` to or from `packed`, and returns the end of that. */
static char *move_elements(const struct section *section, int rank, char *place, char *packed, bool packs)
{
    int64_t extent = section->extents[rank - 1], stride = section->strides[rank - 1], bytes = section->element_bytes;
    if (rank == 1 && stride == bytes) {
        bytes *= extent;
        extent = 1;
    }
    for (int64_t i = 0; i < extent; i++, place += stride) {
        if (rank > 1) {
            packed = move_elements(section, rank - 1, place, packed, packs);
        } else {
            copy_bytes(packs ? packed : place, packs ? place : packed, bytes);
            packed += bytes;
        }
    }
    return packed;
}

static void *make_copy(struct sections *sections, struct section *section)
{
    section->copy = malloc(element_count(section, section->rank) * section->element_bytes);
    if (!section->copy)
        return refuse(sections, MPI_ERR_NO_MEM, "there is no memory for a copy of an array section");
    move_elements(section, section->rank, section->base, section->copy, true);
    return section->copy;
}

/* Describes the first `count` items, where each element holds `per_element` of them: some whole slices along each
 * dimension, from the last to the first, and then a part of an element. */
static MPI_Datatype make_type(const struct section *section, int64_t count, MPI_Datatype item, int64_t per_element)
{
    MPI_Datatype slices[MAX_RANK], parts[MAX_RANK + 1], whole;
    MPI_Count lengths[MAX_RANK + 1], places[MAX_RANK + 1], place = 0;
    int rank = section->rank, used = 0;
    PMPI_Type_contiguous_c(per_element, item, &slices[0]);
    for (int i = 1; i < rank; i++)
        PMPI_Type_create_hvector_c(section->extents[i - 1], 1, section->strides[i - 1], slices[i - 1], &slices[i]);
    for (int i = rank - 1; i >= -1; i--) {
        int64_t per_slice = i < 0 ? 1 : per_element * element_count(section, i), taken = count / per_slice;
        if (taken == 0)
            continue;
        if (i < 0)
            PMPI_Type_contiguous_c(taken, item, &parts[used]);
        else
            PMPI_Type_create_hvector_c(taken, 1, section->strides[i], slices[i], &parts[used]);
        lengths[used] = 1;
        places[used++] = place;
        place += i < 0 ? 0 : taken * section->strides[i];
        count %= per_slice;
    }
    PMPI_Type_create_struct_c(used, lengths, places, parts, &whole);
    PMPI_Type_commit(&whole);
    for (int i = 0; i < rank; i++)
        PMPI_Type_free(&slices[i]);
    for (int i = 0; i < used; i++)
        PMPI_Type_free(&parts[i]);
    return whole;
}

void *section_as_block(struct sections **sections, const struct descriptor *array)
{
    if (!add_section(sections, array, false))
        return buffer_from(array->base);
    return refuse(*sections, MPI_ERR_BUFFER, "the array must be contiguous");
}

void *section_as_copy(struct sections **sections, const struct descriptor *array, bool is_written)
{
    struct section *section = add_section(sections, array, is_written);
    return section ? make_copy(*sections, section) : buffer_from(array->base);
}

void *section_as_type(struct sections **sections, const struct descriptor *array, bool is_written, int64_t *count,
                      MPI_Datatype *type, bool may_copy)
{
    struct section *section = add_section(sections, array, is_written);
    if (likely(!section))
        return buffer_from(array->base);
    struct type_shape item = ferry_bindings_type_shape((MPI_Fint)HANDLE_BITS(*type));
    /* A bad count or type is the call's to report. */
    if (*count <= 0 || item.size == 0)
        return section->base;
    int64_t end, bytes = element_count(section, section->rank) * section->element_bytes;
    if (__builtin_mul_overflow(*count - 1, item.extent, &end) || min64(end, 0) + item.true_lb < 0 ||
        max64(end, 0) > bytes - item.true_ub)
        return refuse(*sections, MPI_ERR_COUNT, "the count and the datatype reach beyond the array section");
    if (item.extent > 0 && item.true_ub <= item.extent && section->element_bytes % item.extent == 0) {
        *type = section->type = make_type(section, *count, *type, section->element_bytes / item.extent);
        *count = 1;
        return section->base;
    }
    if (may_copy)
        return make_copy(*sections, section);
    return refuse(*sections, MPI_ERR_TYPE, "the datatype spans several elements of an array that is not contiguous");
}

int sections_refuse(const struct sections *sections, const char *call, enum kind kind, MPI_Fint handle)
{
    return ferry_bindings_fail(call, kind, handle, sections->error, sections->problem);
}

static void on_event(void *state, enum request_event event)
{
    struct sections *sections = state;
    for (const struct section *each = sections->items; each < sections->items + sections->count; each++) {
        if (event == EVENT_RELEASE)
            free(each->copy);
        else if (each->copy && (event == EVENT_START || each->is_written))
            move_elements(each, each->rank, each->base, each->copy, event == EVENT_START);
    }
    if (event == EVENT_RELEASE)
        free(sections);
}

void sections_end(struct sections *sections, int error, const MPI_Fint *request)
{
    bool has_copy = false;
    for (struct section *each = sections->items; each < sections->items + sections->count; each++) {
        if (each->type != MPI_DATATYPE_NULL)
            PMPI_Type_free(&each->type);
        has_copy |= each->copy != NULL;
    }
    if (has_copy && request && !error && ferry_bindings_observe(*request, on_event, sections))
        return;
    on_event(sections, EVENT_COMPLETE);
    on_event(sections, EVENT_RELEASE);
}
