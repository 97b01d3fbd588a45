/* Reads one request, checks it, and applies its pieces as they arrive. */
#include "rma/regions.h"
#include "rma/service.h"
#include "rma/wire.h"
#include "type/serialize.h"

static void finish(struct client *client, int error)
{
    const struct access *access = &client->access;
    client->stage = READING_NOTHING;
    client_seat(client)->is_half_served = false;
    if (!error && action_fetches(access->action)) {
        struct cursor data = access->action == ACTION_GET ? client->target : cursor_over_bytes(access->result.base);
        client_answer(client, error, data, access->bytes, client->fetched);
    } else if (error || client->wants_answer) {
        client_answer(client, error, (struct cursor){0}, 0, client->fetched);
    }
    client->fetched = NULL;
}

static void drop(struct client *client)
{
    client->stage = READING_NOTHING;
    free(client->description.base);
    free(client->fetched);
    client->description.base = client->fetched = NULL;
}

static void apply(struct client *client, const char *operand, int64_t bytes)
{
    client->access.operand = cursor_over_bytes(operand);
    access_apply(&client->access, &client->target, bytes);
}

/* An element changes all at once, so one that is cut in two waits for its other half. */
static void read_operand(struct client *client, const char *payload, int64_t bytes)
{
    const struct access *access = &client->access;
    int64_t unit = access->element->size;
    bytes = min64(bytes, access->bytes - client->target.position - client->remnant_bytes);
    if (unlikely(client->remnant_bytes > 0)) {
        int64_t rest = min64(unit - client->remnant_bytes, bytes);
        copy_bytes(client->remnant + client->remnant_bytes, payload, rest);
        payload += rest, bytes -= rest;
        if ((client->remnant_bytes += rest) < unit)
            return;
        apply(client, client->remnant, unit);
    }
    client->remnant_bytes = unit == 1 || bytes == unit ? 0 : bytes % unit;
    apply(client, payload, bytes - client->remnant_bytes);
    copy_bytes(client->remnant, payload + bytes - client->remnant_bytes, client->remnant_bytes);
    if (client->target.position == access->bytes)
        finish(client, MPI_SUCCESS);
}

static bool is_well_formed(const struct access *access, int64_t payload_bytes)
{
    const struct type *type = access->type;
    int64_t capacity;
    if (access->bytes <= 0 || !access->element || access->element->size == 0 ||
        access->bytes % access->element->size != 0 || access->action > ACTION_GET)
        return false;
    if (type && (__builtin_mul_overflow(access->count, type->size, &capacity) || access->bytes > capacity))
        return false;
    if (access->action == ACTION_COMPARE_AND_SWAP)
        return !type && payload_bytes == 2 * access->bytes;
    return access->code == OP_REPLACE ||
           (access->code < OP_REPLACE &&
            !op_check(&(struct op){.code = access->code, .name = "unfit"}, access->element));
}

/* What is fetched atomically must be copied under the guard. A plain get is sent straight from the window. */
static int prepare(struct client *client, int64_t payload_bytes)
{
    struct access *access = &client->access;
    uintptr_t origin;
    if (!is_well_formed(access, payload_bytes))
        return MPI_ERR_INTERN;
    if (place_access(client->win, client->win->rank, access, &origin) != IN_MAPPED_MEMORY)
        return MPI_ERR_RMA_RANGE;
    client->target = access_target(access, origin);
    access->result = cursor_over_bytes(client->few_fetched);
    if (access->bytes <= LARGEST_ELEMENT || !action_fetches(access->action) || access->action == ACTION_GET)
        return MPI_SUCCESS;
    access->result.base = client->fetched = malloc(access->bytes);
    return client->fetched ? MPI_SUCCESS : MPI_ERR_NO_MEM;
}

static void begin(struct client *client, const char *payload, int64_t bytes)
{
    enum action action = client->access.action;
    int error = action == ACTION_NOTHING ? MPI_SUCCESS : prepare(client, bytes);
    if (error || action >= ACTION_GET) {
        finish(client, error);
    } else if (action >= ACTION_COMPARE_AND_SWAP) {
        apply(client, payload, client->access.bytes);
        finish(client, MPI_SUCCESS);
    } else {
        client->stage = READING_OPERAND;
        client->remnant_bytes = 0;
        read_operand(client, payload, bytes);
    }
}

static void learn_type(struct client *client)
{
    char *description = client->description.base;
    int64_t bytes = client->description_bytes;
    if (bytes != client->known_bytes || memcmp(description, client->known_description, bytes) != 0) {
        object_release(client->known_type);
        if (type_deserialize(description, bytes, &client->known_type) != MPI_SUCCESS)
            client->known_type = NULL;
    }
    free(client->known_description);
    client->known_description = description;
    client->known_bytes = bytes;
    client->description.base = NULL;
}

static void read_description(struct client *client, const char *payload, int64_t bytes)
{
    cursor_unpack(&client->description, payload,
                  min64(bytes, client->description_bytes - client->description.position));
    if (client->description.position < client->description_bytes)
        return;
    learn_type(client);
    client->access.type = client->known_type;
    if (client->known_type)
        begin(client, payload, 0);
    else
        finish(client, MPI_ERR_INTERN);
}

static void expect_description(struct client *client, const char *payload, int64_t bytes)
{
    struct type_notice notice = {0};
    copy_bytes(&notice, payload, min64(bytes, sizeof notice));
    client->access.count = notice.count;
    client->description_bytes = notice.description_bytes;
    client->description = cursor_over_bytes(notice.description_bytes > 0 ? malloc(notice.description_bytes) : NULL);
    client->stage = READING_DESCRIPTION;
    if (!client->description.base)
        finish(client, MPI_ERR_NO_MEM);
}

void client_read_request(struct client *client, const struct packet *packet, const char *payload, int64_t bytes)
{
    struct seat *seat = client_seat(client);
    if (unlikely(load_relaxed(&own_control(client->win)->is_away)))
        service_await_application();
    if (unlikely(client->stage != READING_NOTHING))
        drop(client);
    if (unlikely(++client->number <= seat->claimed))
        return;
    seat->claimed = client->number;
    seat->is_half_served = true;
    union verb verb = {.bits = packet->length};
    client->wants_answer = verb.wants_answer;
    client->access = (struct access){.action = verb.action,
                                     .code = verb.code,
                                     .element = type_from_number(verb.element),
                                     .offset = (int64_t)packet->words[0],
                                     .bytes = (int64_t)packet->words[1]};
    if (verb.has_type)
        expect_description(client, payload, bytes);
    else
        begin(client, payload, bytes);
}

void client_read_more(struct client *client, const char *payload, int64_t bytes)
{
    if (unlikely(client->number <= load_relaxed(&client_seat(client)->abandoned)))
        drop(client);
    else if (client->stage == READING_OPERAND)
        read_operand(client, payload, bytes);
    else if (client->stage == READING_DESCRIPTION)
        read_description(client, payload, bytes);
}
