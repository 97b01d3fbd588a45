/* The settings, as MPI_T's control variables. */
#include "base/settings.h"
#include "diag/tool.h"
#include "generated/tools.h"

int ferry_t_cvar_get_num(int *num_cvar)
{
    if (!tool_is_initialized())
        return MPI_T_ERR_NOT_INITIALIZED;
    *num_cvar = setting_count;
    return MPI_SUCCESS;
}

int ferry_t_cvar_get_index(const char *name, int *cvar_index)
{
    if (!tool_is_initialized())
        return MPI_T_ERR_NOT_INITIALIZED;
    for (int i = 0; name && i < setting_count; i++) {
        if (strcmp(setting_list[i].name, name) == 0) {
            *cvar_index = i;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}
