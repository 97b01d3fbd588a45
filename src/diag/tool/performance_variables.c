/* The counters, as MPI_T's performance variables. All but a level count only while they are started. */
#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "diag/counters.h"
#include "diag/tool/tool.h"
#include "generated/tools.h"

static const struct variable {
    const char *name;
    int class;
    const char *help;
} variables[COUNTER_COUNT] = {
    [COUNTER_CALLS] = {"calls", MPI_T_PVAR_CLASS_COUNTER, "MPI calls that have returned."},
    [COUNTER_NANOSECONDS] = {"time_in_calls", MPI_T_PVAR_CLASS_TIMER, "Seconds spent in those calls."},
    [COUNTER_SENT_MESSAGES] = {"sent_messages", MPI_T_PVAR_CLASS_COUNTER, "Messages sent, by collectives too."},
    [COUNTER_SENT_BYTES] = {"sent_bytes", MPI_T_PVAR_CLASS_AGGREGATE, "Bytes in those messages."},
    [COUNTER_UNEXPECTED_MESSAGES] = {"unexpected_messages", MPI_T_PVAR_CLASS_COUNTER,
                                     "Messages that came before their receive."},
    [COUNTER_UNEXPECTED_BYTES] = {"unexpected_bytes", MPI_T_PVAR_CLASS_LEVEL,
                                  "Bytes of FERRY_UNEXPECTED_BUDGET now in use."},
    [COUNTER_RESENDS] = {"resends", MPI_T_PVAR_CLASS_COUNTER, "Frames that were sent again over the network."},
    [COUNTER_FAILOVERS] = {"failovers", MPI_T_PVAR_CLASS_COUNTER, "Times that a path to a peer was lost."},
};

struct gauge {
    struct list in_session;
    struct list *session;
    MPI_T_pvar_handle handle;
    enum counter counter;
    bool is_started;
    uint64_t offset; /* its value, less the counter's while it is started */
};

static struct registry sessions, gauges;

static bool is_level(enum counter counter)
{
    return variables[counter].class == MPI_T_PVAR_CLASS_LEVEL;
}

static const char *name_of(int index)
{
    return variables[index].name;
}

int ferry_t_pvar_get_num(int *num_pvar)
{
    return tool_return_count(num_pvar, COUNTER_COUNT);
}

int ferry_t_pvar_get_index(const char *name, int var_class, int *pvar_index)
{
    int index = 0, error = tool_find_name(name, name_of, COUNTER_COUNT, &index);
    return error                                 ? error
           : variables[index].class != var_class ? MPI_T_ERR_INVALID_NAME
                                                 : tool_return_count(pvar_index, index);
}

int ferry_t_pvar_get_info(int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
                          MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
                          int *readonly, int *continuous, int *atomic)
{
    int error = tool_check_index(pvar_index, COUNTER_COUNT);
    if (error)
        return error;
    tool_copy_text(name, name_len, variables[pvar_index].name);
    tool_copy_text(desc, desc_len, variables[pvar_index].help);
    TOOL_RETURN(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_RETURN(var_class, variables[pvar_index].class);
    TOOL_RETURN(datatype, pvar_index == COUNTER_NANOSECONDS ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
    TOOL_RETURN(enumtype, MPI_T_ENUM_NULL);
    TOOL_RETURN(bind, MPI_T_BIND_NO_OBJECT);
    TOOL_RETURN(readonly, is_level(pvar_index));
    TOOL_RETURN(continuous, is_level(pvar_index));
    TOOL_RETURN(atomic, !is_level(pvar_index));
    return MPI_SUCCESS;
}

static uint64_t running_value(const struct gauge *gauge)
{
    return gauge->is_started || is_level(gauge->counter) ? counter_value(gauge->counter) : 0;
}

static int set_started(struct gauge *gauge, const void *is_started)
{
    if (is_level(gauge->counter))
        return MPI_T_ERR_PVAR_NO_STARTSTOP;
    uint64_t value = gauge->offset + running_value(gauge);
    counters_add_user(*(const bool *)is_started - gauge->is_started);
    gauge->is_started = *(const bool *)is_started;
    gauge->offset = value - running_value(gauge);
    return MPI_SUCCESS;
}

/* With NULL, resets it. */
static int set_value(struct gauge *gauge, const void *value)
{
    if (is_level(gauge->counter))
        return MPI_T_ERR_PVAR_NO_WRITE;
    bool is_timer = gauge->counter == COUNTER_NANOSECONDS;
    gauge->offset = !value     ? 0
                    : is_timer ? (uint64_t)(*(const double *)value * SECOND)
                               : *(const unsigned long long *)value;
    gauge->offset -= running_value(gauge);
    return MPI_SUCCESS;
}

static int read_value(struct gauge *gauge, const void *place)
{
    uint64_t value = gauge->offset + running_value(gauge);
    if (gauge->counter == COUNTER_NANOSECONDS)
        *(double *)place = (double)value / SECOND;
    else
        *(unsigned long long *)place = value;
    return MPI_SUCCESS;
}

static int destroy(struct gauge *gauge, const void *unused)
{
    (void)unused;
    set_started(gauge, &(bool){false});
    tool_handle_remove(&gauges, gauge->handle);
    list_unlink(&gauge->in_session);
    free(gauge);
    return MPI_SUCCESS;
}

typedef int action(struct gauge *gauge, const void *argument);

static int to_one(MPI_T_pvar_session session, MPI_T_pvar_handle handle, action *act, const void *argument)
{
    struct list *members = tool_handle_find(&sessions, session);
    struct gauge *gauge = tool_handle_find(&gauges, handle);
    if (!members || !gauge || gauge->session != members)
        return tool_bad_handle(members ? MPI_T_ERR_INVALID_HANDLE : MPI_T_ERR_INVALID_SESSION);
    return act(gauge, argument);
}

/* With MPI_T_PVAR_ALL_HANDLES, those that the action does not suit are passed over. */
static int to_one_or_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle, action *act, const void *argument)
{
    struct list *members = tool_handle_find(&sessions, session);
    if (!members || handle != MPI_T_PVAR_ALL_HANDLES)
        return to_one(session, handle, act, argument);
    list_for_each (gauge, members, struct gauge, in_session)
        act(gauge, argument);
    return MPI_SUCCESS;
}

int ferry_t_pvar_session_create(MPI_T_pvar_session *session)
{
    if (!tool_is_initialized() || !session)
        return tool_bad_handle(MPI_T_ERR_INVALID);
    struct list *members = must_allocate(sizeof *members);
    list_init(members);
    *session = tool_handle_add(&sessions, members);
    return MPI_SUCCESS;
}

int ferry_t_pvar_session_free(MPI_T_pvar_session *session)
{
    int error = to_one_or_all(session ? *session : NULL, MPI_T_PVAR_ALL_HANDLES, destroy, NULL);
    if (error || !session)
        return error;
    free(tool_handle_find(&sessions, *session));
    tool_handle_remove(&sessions, *session);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

int ferry_t_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void *obj_handle, MPI_T_pvar_handle *handle,
                              int *count)
{
    (void)obj_handle;
    struct list *members = tool_handle_find(&sessions, session);
    int error = members ? tool_check_index(pvar_index, COUNTER_COUNT) : tool_bad_handle(MPI_T_ERR_INVALID_SESSION);
    if (error || !handle)
        return error ? error : MPI_T_ERR_INVALID;
    struct gauge *gauge = must_allocate(sizeof *gauge);
    *gauge = (struct gauge){.session = members, .handle = tool_handle_add(&gauges, gauge), .counter = pvar_index};
    list_append(members, &gauge->in_session);
    *handle = gauge->handle;
    return tool_return_count(count, 1);
}

int ferry_t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    int error = to_one(session, handle ? *handle : NULL, destroy, NULL);
    if (!error)
        TOOL_RETURN(handle, MPI_T_PVAR_HANDLE_NULL);
    return error;
}

int ferry_t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return to_one_or_all(session, handle, set_started, &(bool){true});
}

int ferry_t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return to_one_or_all(session, handle, set_started, &(bool){false});
}

int ferry_t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return to_one_or_all(session, handle, set_value, NULL);
}

int ferry_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    return buf ? to_one(session, handle, set_value, buf) : tool_bad_handle(MPI_T_ERR_INVALID);
}

int ferry_t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    return buf ? to_one(session, handle, read_value, buf) : tool_bad_handle(MPI_T_ERR_INVALID);
}

int ferry_t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    int error = ferry_t_pvar_read(session, handle, buf);
    return error ? error : to_one(session, handle, set_value, NULL);
}
