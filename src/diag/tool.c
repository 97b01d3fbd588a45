#include "diag/tool.h"

#include "base/say.h"
#include "base/settings.h"
#include "generated/tools.h"

static int users;

bool tool_is_initialized(void)
{
    return users > 0;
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
