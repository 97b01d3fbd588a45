/* MPI_T's categories: one for each sort of thing that it shows. */
#include "base/meter.h"
#include "base/settings.h"
#include "diag/counters.h"
#include "diag/tool/tool.h"
#include "generated/tools.h"

enum category { SETTINGS, COUNTERS, EVENTS, CATEGORY_COUNT };

static const char *const texts[CATEGORY_COUNT][2] = {
    {"settings", "The FERRY_ variables."},
    {"counters", "Calls, messages and network faults."},
    {"events", "Messages that come before their receive."},
};

static const char *name_of(int index)
{
    return texts[index][0];
}

static int members(int index, enum category sort)
{
    return index != (int)sort ? 0 : sort == SETTINGS ? setting_count : sort == COUNTERS ? COUNTER_COUNT : EVENT_COUNT;
}

static int list_members(int index, enum category sort, int room, int *indices)
{
    int error = tool_check_index(index, CATEGORY_COUNT);
    for (int i = 0; !error && indices && i < min64(room, members(index, sort)); i++)
        indices[i] = i;
    return error;
}

int ferry_t_category_get_num(int *num_cat)
{
    return tool_return_count(num_cat, CATEGORY_COUNT);
}

int ferry_t_category_changed(int *update_number)
{
    return tool_return_count(update_number, 0);
}

int ferry_t_category_get_index(const char *name, int *cat_index)
{
    return tool_find_name(name, name_of, CATEGORY_COUNT, cat_index);
}

int ferry_t_category_get_info(int cat_index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
                              int *num_pvars, int *num_categories)
{
    int error = tool_check_index(cat_index, CATEGORY_COUNT);
    if (error)
        return error;
    tool_copy_text(name, name_len, texts[cat_index][0]);
    tool_copy_text(desc, desc_len, texts[cat_index][1]);
    TOOL_RETURN(num_cvars, members(cat_index, SETTINGS));
    TOOL_RETURN(num_pvars, members(cat_index, COUNTERS));
    return tool_return_count(num_categories, 0);
}

int ferry_t_category_get_num_events(int cat_index, int *num_events)
{
    int error = tool_check_index(cat_index, CATEGORY_COUNT);
    return error ? error : tool_return_count(num_events, members(cat_index, EVENTS));
}

int ferry_t_category_get_cvars(int cat_index, int len, int *indices)
{
    return list_members(cat_index, SETTINGS, len, indices);
}

int ferry_t_category_get_pvars(int cat_index, int len, int *indices)
{
    return list_members(cat_index, COUNTERS, len, indices);
}

int ferry_t_category_get_events(int cat_index, int len, int *indices)
{
    return list_members(cat_index, EVENTS, len, indices);
}

int ferry_t_category_get_categories(int cat_index, int len, int *indices)
{
    return list_members(cat_index, CATEGORY_COUNT, len, indices);
}
