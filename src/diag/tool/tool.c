#include "diag/tool/tool.h"

#include "base/say.h"
#include "base/settings.h"
#include "generated/tools.h"
#include "object/info.h"

enum { FIRST_HANDLE = 16 };

static int users;

bool tool_is_initialized(void)
{
    return users > 0;
}

int tool_check_index(int index, int count)
{
    return !tool_is_initialized()        ? MPI_T_ERR_NOT_INITIALIZED
           : index < 0 || index >= count ? MPI_T_ERR_INVALID_INDEX
                                         : MPI_SUCCESS;
}

int tool_find_name(const char *name, const char *(*name_of)(int index), int count, int *index)
{
    for (int i = 0; tool_is_initialized() && name && i < count; i++)
        if (strcmp(name_of(i), name) == 0)
            return tool_return_count(index, i);
    return tool_bad_handle(MPI_T_ERR_INVALID_NAME);
}

void tool_copy_text(char *to, int *length, const char *text)
{
    TOOL_RETURN(length, 1 + (to && *length > 0 ? copy_text(to, *length, text) : (int)strlen(text)));
}

void *tool_handle_add(struct registry *registry, void *item)
{
    return (void *)(uintptr_t)(FIRST_HANDLE + registry_add(registry, item));
}

void *tool_handle_find(const struct registry *registry, const void *handle)
{
    uintptr_t index = (uintptr_t)handle - FIRST_HANDLE;
    return tool_is_initialized() && index < REGISTRY_LIMIT ? registry_find(registry, (uint32_t)index) : NULL;
}

void tool_handle_remove(struct registry *registry, const void *handle)
{
    registry_remove(registry, (uint32_t)((uintptr_t)handle - FIRST_HANDLE));
}

MPI_Info tool_new_info(void)
{
    return AS_HANDLE(MPI_Info, object_publish(&info_create()->object, KIND_INFO));
}

int ferry_t_init_thread(int required, int *provided)
{
    if (!settings_load()) {
        say("%s", explanation());
        return MPI_T_ERR_CANNOT_INIT;
    }
    users++;
    if (provided)
        *provided = required;
    return MPI_SUCCESS;
}

int ferry_t_finalize(void)
{
    if (!tool_is_initialized())
        return MPI_T_ERR_NOT_INITIALIZED;
    users--;
    return MPI_SUCCESS;
}
