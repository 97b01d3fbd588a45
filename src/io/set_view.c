/* The calls that set and describe a file's view. */
#include "generated/io.h"
#include "io/access.h"
#include "io/datarep.h"
#include "io/pointer.h"
#include "io/team.h"
#include "io/two_phase.h"
#include "object/error.h"

void file_init_view(struct file *file)
{
    file->etype = object_retain(type_byte);
    file->filetype = object_retain(type_byte);
    file->datarep = &datarep_native;
    file->etype_bytes = 1;
    file->view = (struct view){.layout = object_retain(type_byte), .is_ordered = true};
}

void file_clear_view(struct file *file)
{
    two_phase_forget_views(file);
    object_release(file->etype);
    object_release(file->filetype);
    object_release(file->view.layout);
}

static int resolve_displacement(struct file *file, int64_t *displacement)
{
    if (*displacement != MPI_DISPLACEMENT_CURRENT)
        return *displacement < 0 ? fail(MPI_ERR_ARG, "disp is %" PRId64 ", but must not be negative", *displacement)
                                 : MPI_SUCCESS;
    if (!(file->amode & MPI_MODE_SEQUENTIAL))
        return fail(MPI_ERR_ARG,
                    "disp is MPI_DISPLACEMENT_CURRENT, but the file was not opened with MPI_MODE_SEQUENTIAL");
    int64_t pointer = 0;
    int error = shared_pointer_add(file, 0, &pointer);
    return error ? error : ferry_file_get_byte_offset(file, pointer, displacement);
}

static int survey_layout(struct view *view, int64_t etype_bytes, int amode)
{
    const struct type *layout = view->layout;
    if (layout->size == 0)
        return MPI_SUCCESS;
    if (etype_bytes == 0 || layout->size % etype_bytes != 0)
        return fail(MPI_ERR_TYPE, "filetype has %" PRId64 " bytes, which is no whole number of etypes of %" PRId64,
                    layout->size, etype_bytes);
    if (layout->true_lb < 0 || layout->extent < 0)
        return fail(MPI_ERR_IO, "filetype has negative displacements");
    enum order order = layout_order(layout);
    if (order == ORDER_BACKWARD)
        return fail(MPI_ERR_IO, "filetype has displacements that decrease; sort them, and reorder the data in memory");
    if (order == ORDER_OVERLAPPING && !(amode & MPI_MODE_RDONLY))
        return fail(MPI_ERR_IO, "filetype overlaps itself, which it may only with MPI_MODE_RDONLY");
    view->is_ordered = order == ORDER_FORWARD;
    return view_reaches(view, 0) ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the view lies past the largest offset of a file");
}

static int build(struct file *file, struct view *view, struct type *etype, struct type *filetype,
                 const struct datarep *datarep, int64_t *etype_bytes)
{
    int error = resolve_displacement(file, &view->displacement);
    if (!error)
        error = datarep_size(datarep, etype, etype_bytes);
    if (!error)
        error = datarep_layout(datarep, filetype, &view->layout);
    return error ? error : survey_layout(view, *etype_bytes, file->amode);
}

int ferry_file_set_view(struct file *fh, int64_t disp, struct type *etype, struct type *filetype, const char *datarep,
                        struct info *info)
{
    file_settle(fh);
    /* The shared pointer stands still once all ranks are here. */
    int error = fh->amode & MPI_MODE_SEQUENTIAL ? team_agree(fh, false, MPI_SUCCESS) : MPI_SUCCESS;
    const struct datarep *found = NULL;
    struct view view = {disp};
    int64_t etype_bytes = 0;
    if (!error)
        error = datarep_find(datarep, &found);
    if (!error)
        error = build(fh, &view, etype, filetype, found, &etype_bytes);
    int64_t has_gaps = !error && !view.layout->is_dense;
    if ((error = team_agree(fh, false, error)) || (error = file_hints_update(fh, info))) {
        object_release(view.layout);
        return error;
    }
    file_clear_view(fh);
    fh->etype = object_retain(etype);
    fh->filetype = object_retain(filetype);
    fh->datarep = found;
    fh->etype_bytes = max64(etype_bytes, 1);
    fh->view = view;
    fh->pointer = 0;
    error = shared_pointer_set(fh, 0);
    int trouble = team_maximum(fh, false, &has_gaps, 1);
    fh->has_gaps = has_gaps;
    return trouble ? trouble : error;
}

int ferry_file_get_view(struct file *fh, int64_t *disp, struct type **etype, struct type **filetype, char *datarep)
{
    *disp = fh->view.displacement;
    *etype = object_retain(fh->etype);
    *filetype = object_retain(fh->filetype);
    copy_text(datarep, MPI_MAX_DATAREP_STRING, fh->datarep->name);
    return MPI_SUCCESS;
}

int ferry_file_get_byte_offset(struct file *fh, int64_t offset, int64_t *disp)
{
    struct span positions;
    int error = access_locate(fh, offset, 0, &positions);
    if (!error)
        *disp = view_offset(&fh->view, positions.start);
    return error;
}

int ferry_file_get_type_extent(struct file *fh, struct type *datatype, int64_t *extent)
{
    struct type *layout;
    int error = datarep_layout(fh->datarep, datatype, &layout);
    if (error)
        return error;
    *extent = layout->extent;
    object_release(layout);
    return MPI_SUCCESS;
}
