#include "diag/tool/events.h"

#include "base/lock.h"
#include "base/memory.h"
#include "base/meter.h"
#include "diag/counters.h"
#include "diag/tool/tool.h"
#include "generated/tools.h"

enum { QUEUE_SIZE = 4096, SAFETY_LEVELS = 4 };

struct event_data {
    int rank, tag;
    long long bytes;
};

struct MPI_T_event_instance_t {
    struct event_data data;
    int64_t time;
    enum meter_event event;
};

struct registration {
    MPI_T_event_registration handle;
    enum meter_event event;
    int64_t dropped;
    MPI_T_event_dropped_cb_function *on_dropped;
    struct callback {
        MPI_T_event_cb_function *function;
        void *user_data;
    } callbacks[SAFETY_LEVELS];
};

static const char *const texts[EVENT_COUNT][2] = {
    [EVENT_UNEXPECTED_MESSAGE] =
        {"unexpected_message",
         "A message came before its receive: its sender in MPI_COMM_WORLD, its tag, and the bytes kept."},
    [EVENT_PEER_OVER_BUDGET] =
        {"sender_refused", "FERRY_UNEXPECTED_BUDGET ran out: the sender that must now wait, 0, and the bytes kept."},
};
static const struct element {
    MPI_Datatype type;
    size_t offset, size;
} elements[] = {{MPI_INT, offsetof(struct event_data, rank), sizeof(int)},
                {MPI_INT, offsetof(struct event_data, tag), sizeof(int)},
                {MPI_LONG_LONG, offsetof(struct event_data, bytes), sizeof(long long)}};
static const MPI_T_cb_safety safeties[SAFETY_LEVELS] = {MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED,
                                                        MPI_T_CB_REQUIRE_THREAD_SAFE,
                                                        MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

bool events_are_waiting;

static struct registry registrations;
static struct MPI_T_event_instance_t queue[QUEUE_SIZE];
static uint64_t queued, delivered;

static void on_event(enum meter_event event, int process, int tag, int64_t bytes)
{
    events_are_waiting = true;
    if (queued - delivered < QUEUE_SIZE) {
        queue[queued++ % QUEUE_SIZE] = (struct MPI_T_event_instance_t){{process, tag, bytes}, clock_now(), event};
        return;
    }
    for (uint32_t i = 0; i < registrations.size; i++) {
        struct registration *registration = registrations.items[i];
        if (registration && registration->event == event)
            registration->dropped++;
    }
}

/* Calls the callback that asks for the least. */
static void call(struct registration *registration, struct MPI_T_event_instance_t *instance)
{
    struct registration copy = *registration;
    const struct callback *callback = copy.callbacks;
    while (callback < &copy.callbacks[SAFETY_LEVELS - 1] && !callback->function)
        callback++;
    registration->dropped = 0;
    struct callback_frame frame = callback_begin();
    if (copy.dropped > 0 && copy.on_dropped)
        copy.on_dropped(copy.dropped, copy.handle, 0, MPI_T_CB_REQUIRE_NONE, callback->user_data);
    if (callback->function)
        callback->function(instance, copy.handle, MPI_T_CB_REQUIRE_NONE, callback->user_data);
    callback_end(frame);
}

void events_deliver(void)
{
    /* One thread at a time, and never from within a callback's own MPI calls. */
    static bool is_delivering;
    if (is_delivering)
        return;
    for (is_delivering = true; delivered < queued; delivered++) {
        for (uint32_t i = 0; i < registrations.size; i++) {
            struct registration *registration = registrations.items[i];
            if (registration && registration->event == queue[delivered % QUEUE_SIZE].event)
                call(registration, &queue[delivered % QUEUE_SIZE]);
        }
    }
    is_delivering = events_are_waiting = false;
}

static const char *name_of(int index)
{
    return texts[index][0];
}

int ferry_t_event_get_num(int *num_events)
{
    return tool_return_count(num_events, EVENT_COUNT);
}

int ferry_t_event_get_index(const char *name, int *event_index)
{
    return tool_find_name(name, name_of, EVENT_COUNT, event_index);
}

int ferry_t_event_get_info(int event_index, char *name, int *name_len, int *verbosity, MPI_Datatype *array_of_datatypes,
                           MPI_Aint *array_of_displacements, int *num_elements, MPI_T_enum *enumtype, MPI_Info *info,
                           char *desc, int *desc_len, int *bind)
{
    int error = tool_check_index(event_index, EVENT_COUNT);
    if (error)
        return error;
    tool_copy_text(name, name_len, texts[event_index][0]);
    tool_copy_text(desc, desc_len, texts[event_index][1]);
    for (int i = 0; num_elements && i < min64(*num_elements, ARRAY_LENGTH(elements)); i++) {
        if (array_of_datatypes)
            array_of_datatypes[i] = elements[i].type;
        if (array_of_displacements)
            array_of_displacements[i] = (MPI_Aint)elements[i].offset;
    }
    TOOL_RETURN(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_RETURN(enumtype, MPI_T_ENUM_NULL);
    TOOL_RETURN(info, tool_new_info());
    TOOL_RETURN(bind, MPI_T_BIND_NO_OBJECT);
    return tool_return_count(num_elements, ARRAY_LENGTH(elements));
}

int ferry_t_event_handle_alloc(int event_index, void *obj_handle, MPI_Info info,
                               MPI_T_event_registration *event_registration)
{
    (void)obj_handle, (void)info;
    int error = tool_check_index(event_index, EVENT_COUNT);
    if (error || !event_registration)
        return error ? error : MPI_T_ERR_INVALID;
    struct registration *registration = must_allocate(sizeof *registration);
    registration->event = event_index;
    *event_registration = registration->handle = tool_handle_add(&registrations, registration);
    meter.on_event = on_event;
    counters_add_user(1);
    return MPI_SUCCESS;
}

static int check(MPI_T_event_registration handle)
{
    return tool_handle_find(&registrations, handle) ? MPI_SUCCESS : tool_bad_handle(MPI_T_ERR_INVALID_HANDLE);
}

int ferry_t_event_handle_free(MPI_T_event_registration event_registration, void *user_data,
                              MPI_T_event_free_cb_function *free_cb_function)
{
    events_deliver();
    if (check(event_registration))
        return check(event_registration);
    free(tool_handle_find(&registrations, event_registration));
    tool_handle_remove(&registrations, event_registration);
    counters_add_user(-1);
    struct callback_frame frame = callback_begin();
    if (free_cb_function)
        free_cb_function(event_registration, MPI_T_CB_REQUIRE_NONE, user_data);
    callback_end(frame);
    return MPI_SUCCESS;
}

int ferry_t_event_register_callback(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                    MPI_Info info, void *user_data, MPI_T_event_cb_function *event_cb_function)
{
    (void)info;
    struct registration *registration = tool_handle_find(&registrations, event_registration);
    for (int level = 0; registration && level < SAFETY_LEVELS; level++) {
        if (safeties[level] == cb_safety) {
            registration->callbacks[level] = (struct callback){event_cb_function, user_data};
            return MPI_SUCCESS;
        }
    }
    return registration ? MPI_T_ERR_INVALID : check(event_registration);
}

int ferry_t_event_set_dropped_handler(MPI_T_event_registration event_registration,
                                      MPI_T_event_dropped_cb_function *dropped_cb_function)
{
    struct registration *registration = tool_handle_find(&registrations, event_registration);
    if (registration)
        registration->on_dropped = dropped_cb_function;
    return check(event_registration);
}

/* No hint changes how events are handled, so none is kept. */
int ferry_t_event_handle_set_info(MPI_T_event_registration event_registration, MPI_Info info)
{
    (void)info;
    return check(event_registration);
}

int ferry_t_event_handle_get_info(MPI_T_event_registration event_registration, MPI_Info *info_used)
{
    if (!check(event_registration))
        TOOL_RETURN(info_used, tool_new_info());
    return check(event_registration);
}

int ferry_t_event_callback_set_info(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                    MPI_Info info)
{
    (void)cb_safety;
    return ferry_t_event_handle_set_info(event_registration, info);
}

int ferry_t_event_callback_get_info(MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                                    MPI_Info *info_used)
{
    (void)cb_safety;
    return ferry_t_event_handle_get_info(event_registration, info_used);
}

/* Only the event that is being delivered is an instance. */
static int copy_from_instance(MPI_T_event_instance instance, void *to, const void *from, size_t size)
{
    if (delivered == queued || instance != &queue[delivered % QUEUE_SIZE] || !to)
        return tool_bad_handle(to ? MPI_T_ERR_INVALID_HANDLE : MPI_T_ERR_INVALID);
    memcpy(to, from, size);
    return MPI_SUCCESS;
}

int ferry_t_event_read(MPI_T_event_instance event_instance, int element_index, void *buffer)
{
    int error = tool_check_index(element_index, ARRAY_LENGTH(elements));
    const char *data = (const char *)&queue[delivered % QUEUE_SIZE].data;
    return error ? error
                 : copy_from_instance(event_instance, buffer, data + elements[element_index].offset,
                                      elements[element_index].size);
}

int ferry_t_event_copy(MPI_T_event_instance event_instance, void *buffer)
{
    return copy_from_instance(event_instance, buffer, &queue[delivered % QUEUE_SIZE].data, sizeof(struct event_data));
}

int ferry_t_event_get_timestamp(MPI_T_event_instance event_instance, MPI_Count *event_timestamp)
{
    return copy_from_instance(event_instance, event_timestamp, &queue[delivered % QUEUE_SIZE].time, sizeof(int64_t));
}

int ferry_t_event_get_source(MPI_T_event_instance event_instance, int *source_index)
{
    return copy_from_instance(event_instance, source_index, &(int){0}, sizeof(int));
}

int ferry_t_source_get_num(int *num_sources)
{
    return tool_return_count(num_sources, 1);
}

int ferry_t_source_get_info(int source_index, char *name, int *name_len, char *desc, int *desc_len,
                            MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                            MPI_Info *info)
{
    int error = tool_check_index(source_index, 1);
    if (error)
        return error;
    tool_copy_text(name, name_len, "process");
    tool_copy_text(desc, desc_len, "All of this process's events, on the clock of MPI_Wtime.");
    TOOL_RETURN(ordering, MPI_T_SOURCE_ORDERED);
    TOOL_RETURN(ticks_per_second, SECOND);
    TOOL_RETURN(max_ticks, INT64_MAX);
    TOOL_RETURN(info, tool_new_info());
    return MPI_SUCCESS;
}

int ferry_t_source_get_timestamp(int source_index, MPI_Count *timestamp)
{
    TOOL_RETURN(timestamp, clock_now());
    return tool_check_index(source_index, 1);
}
