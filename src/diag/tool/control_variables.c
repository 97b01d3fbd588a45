/* The settings, as MPI_T's control variables. They can be written until the process joins its job. */
#include "base/memory.h"
#include "base/settings.h"
#include "diag/tool/tool.h"
#include "generated/tools.h"
#include "shm/segment.h"

enum { TEXT_SIZE = 1024 };

/* The one enumeration, which switches have. */
#define SWITCH_ENUM ((MPI_T_enum)(uintptr_t)1)

static struct registry handles;

static const char *name_of(int index)
{
    return setting_list[index].name;
}

int ferry_t_cvar_get_num(int *num_cvar)
{
    return tool_return_count(num_cvar, setting_count);
}

int ferry_t_cvar_get_index(const char *name, int *cvar_index)
{
    return tool_find_name(name, name_of, setting_count, cvar_index);
}

int ferry_t_cvar_get_info(int cvar_index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
                          MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope)
{
    int error = tool_check_index(cvar_index, setting_count);
    if (error)
        return error;
    const struct setting *setting = &setting_list[cvar_index];
    tool_copy_text(name, name_len, setting->name);
    tool_copy_text(desc, desc_len, setting->help);
    TOOL_RETURN(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_RETURN(datatype, setting->kind == SETTING_NUMBER ? MPI_UNSIGNED_LONG_LONG
                          : setting->kind == SETTING_TEXT ? MPI_CHAR
                                                          : MPI_INT);
    TOOL_RETURN(enumtype, setting->kind == SETTING_SWITCH ? SWITCH_ENUM : MPI_T_ENUM_NULL);
    TOOL_RETURN(bind, MPI_T_BIND_NO_OBJECT);
    TOOL_RETURN(scope, own_area ? MPI_T_SCOPE_READONLY : MPI_T_SCOPE_ALL_EQ);
    return MPI_SUCCESS;
}

int ferry_t_cvar_handle_alloc(int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle, int *count)
{
    (void)obj_handle;
    int error = tool_check_index(cvar_index, setting_count);
    if (error || !handle)
        return error ? error : MPI_T_ERR_INVALID;
    *handle = tool_handle_add(&handles, (void *)&setting_list[cvar_index]);
    return tool_return_count(count, setting_list[cvar_index].kind == SETTING_TEXT ? TEXT_SIZE : 1);
}

int ferry_t_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    if (!handle || !tool_handle_find(&handles, *handle))
        return tool_bad_handle(MPI_T_ERR_INVALID_HANDLE);
    tool_handle_remove(&handles, *handle);
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int ferry_t_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    const struct setting *setting = tool_handle_find(&handles, handle);
    if (!setting || !buf)
        return tool_bad_handle(setting ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE);
    if (setting->kind == SETTING_NUMBER)
        *(unsigned long long *)buf = *(int64_t *)setting->value;
    else if (setting->kind == SETTING_SWITCH)
        *(int *)buf = *(bool *)setting->value;
    else
        copy_text(buf, TEXT_SIZE, *(const char **)setting->value);
    return MPI_SUCCESS;
}

int ferry_t_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    static char **written_texts;
    const struct setting *setting = tool_handle_find(&handles, handle);
    if (!setting || !buf)
        return tool_bad_handle(setting ? MPI_T_ERR_INVALID : MPI_T_ERR_INVALID_HANDLE);
    if (own_area)
        return MPI_T_ERR_CVAR_SET_NEVER;
    if (setting->kind == SETTING_TEXT) {
        written_texts = written_texts ? written_texts : must_allocate(setting_count * sizeof(char *));
        free(written_texts[setting - setting_list]);
        *(const char **)setting->value = written_texts[setting - setting_list] = must_duplicate(buf);
        return MPI_SUCCESS;
    }
    int64_t value = setting->kind == SETTING_SWITCH ? *(const int *)buf : *(const int64_t *)buf;
    if (value < setting->lowest || value > setting->highest)
        return MPI_T_ERR_INVALID;
    if (setting->kind == SETTING_SWITCH)
        *(bool *)setting->value = value;
    else
        *(int64_t *)setting->value = value;
    return MPI_SUCCESS;
}

int ferry_t_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len)
{
    if (enumtype != SWITCH_ENUM)
        return tool_bad_handle(MPI_T_ERR_INVALID_HANDLE);
    tool_copy_text(name, name_len, "switch");
    return tool_return_count(num, 2);
}

int ferry_t_enum_get_item(MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len)
{
    int error = enumtype == SWITCH_ENUM ? tool_check_index(indx, 2) : tool_bad_handle(MPI_T_ERR_INVALID_HANDLE);
    if (error)
        return error;
    tool_copy_text(name, name_len, indx ? "on" : "off");
    return tool_return_count(value, indx);
}
