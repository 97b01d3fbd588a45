#include "object/attribute.h"

#include "base/lock.h"
#include "base/memory.h"
#include "generated/attributes.h"
#include "object/error.h"

/* The callbacks of the three families differ only in the type of the handle, which is passed alike. */
struct keyval {
    struct object object;
    enum kind kind;
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *delete;
    void *extra_state;
    copy_proxy *copy_proxy; /* NULL where the callbacks are C's */
    delete_proxy *delete_proxy;
};

struct attribute {
    struct attribute *next;
    int key;
    struct keyval *keyval; /* a reference; NULL for a predefined attribute */
    void *value;
    bool is_integer;
};

static void *value_for_c(struct attribute *attribute)
{
    return attribute->is_integer ? &attribute->value : attribute->value;
}

static struct attribute **place_of(struct scope *scope, int key)
{
    struct attribute **place = &scope->attributes;
    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

static void drop(struct scope *scope, int key)
{
    struct attribute **place = place_of(scope, key), *attribute = *place;
    if (!attribute)
        return;
    *place = attribute->next;
    object_release(attribute->keyval);
    free(attribute);
}

static void store(struct scope *scope, int key, struct keyval *keyval, void *value, bool is_integer)
{
    struct attribute *attribute = must_allocate(sizeof *attribute);
    *attribute = (struct attribute){NULL, key, keyval ? object_retain(keyval) : NULL, value, is_integer};
    drop(scope, key);
    attribute->next = scope->attributes;
    scope->attributes = attribute;
}

static int callback_result(int result, const char *which, int key)
{
    return result ? fail(result, "the %s callback of keyval %#x returned %d", which, key, result) : MPI_SUCCESS;
}

/* The callback may change the list in any way, so nothing that points into it is kept. */
static int delete_attribute(struct scope *scope, int key)
{
    const struct attribute *attribute = *place_of(scope, key);
    int result = MPI_SUCCESS;
    if (attribute && attribute->keyval && attribute->keyval->delete) {
        struct keyval keyval = *attribute->keyval;
        struct attribute old = *attribute;
        MPI_Comm handle = AS_HANDLE(MPI_Comm, object_lend(scope, scope->kind));
        struct callback_frame frame = callback_begin();
        result = keyval.delete_proxy ? keyval.delete_proxy(keyval.delete, (int)HANDLE_BITS(handle), key, old.is_integer,
                                                           old.value, keyval.extra_state)
                                     : keyval.delete(handle, key, value_for_c(&old), keyval.extra_state);
        callback_end(frame);
        object_close(&scope->object);
    }
    if (result == MPI_SUCCESS)
        drop(scope, key);
    return callback_result(result, "delete", key);
}

static int copy_attribute(struct scope *from, struct scope *to, struct attribute attribute)
{
    const struct keyval *keyval = attribute.keyval;
    int result = MPI_SUCCESS, keeps = keyval->copy != NULL;
    void *value = attribute.value;
    if (keyval->copy && keyval->copy != MPI_COMM_DUP_FN) {
        MPI_Comm handle = AS_HANDLE(MPI_Comm, from->object.handle);
        struct callback_frame frame = callback_begin();
        if (keyval->copy_proxy) {
            result = keyval->copy_proxy(keyval->copy, (int)HANDLE_BITS(handle), attribute.key, keyval->extra_state,
                                        attribute.is_integer, attribute.value, &value, &keeps);
        } else {
            result = keyval->copy(handle, attribute.key, keyval->extra_state, value_for_c(&attribute), &value, &keeps);
            /* A callback that passes on its pointer to an integer means that integer. */
            attribute.is_integer = value == &attribute.value;
            value = attribute.is_integer ? attribute.value : value;
        }
        callback_end(frame);
    }
    if (result == MPI_SUCCESS && keeps)
        store(to, attribute.key, attribute.keyval, value, attribute.is_integer);
    return callback_result(result, "copy", attribute.key);
}

int attributes_copy(struct scope *from, struct scope *to)
{
    /* A snapshot, the oldest first, since the callbacks may change the original. */
    struct scope snapshot = {0};
    for (const struct attribute *each = from->attributes; each; each = each->next)
        if (each->keyval)
            store(&snapshot, each->key, each->keyval, each->value, each->is_integer);
    int error = MPI_SUCCESS;
    for (const struct attribute *each = snapshot.attributes; each && !error; each = each->next)
        error = copy_attribute(from, to, *each);
    attributes_discard(&snapshot);
    return error;
}

int attributes_delete_all(struct scope *scope)
{
    int error = MPI_SUCCESS;
    while (scope->attributes && !error)
        error = delete_attribute(scope, scope->attributes->key);
    return error;
}

void attributes_discard(struct scope *scope)
{
    while (scope->attributes)
        drop(scope, scope->attributes->key);
}

void attribute_preset(struct scope *scope, int keyval, void *value)
{
    store(scope, keyval, NULL, value, false);
}

void attribute_mark_integer(struct scope *scope, int keyval)
{
    struct attribute *attribute = *place_of(scope, keyval);
    if (attribute)
        attribute->is_integer = true;
}

bool attribute_is_integer(struct scope *scope, int keyval)
{
    const struct attribute *attribute = *place_of(scope, keyval);
    return attribute && attribute->is_integer;
}

void keyval_set_proxies(int keyval, copy_proxy *copy, delete_proxy *delete)
{
    struct keyval *found = handle_find(KIND_KEYVAL, (uint32_t)keyval);
    if (found) {
        found->copy_proxy = copy;
        found->delete_proxy = delete;
    }
}

/* A keyval that the user has freed still names the attributes that were set with it. */
static struct keyval *find_keyval(int key, enum kind kind)
{
    struct keyval *keyval = registry_find(&handle_registries[KIND_KEYVAL], handle_index(key));
    if (keyval && keyval->object.handle == (uint32_t)key && keyval->kind == kind)
        return keyval;
    fail(MPI_ERR_KEYVAL, "keyval is %#x, which the program did not create for this kind of object, or has freed", key);
    return NULL;
}

int attribute_get(struct scope *scope, int keyval, void **value, int *is_found)
{
    struct attribute *attribute = *place_of(scope, keyval);
    if (!attribute && !find_keyval(keyval, scope->kind))
        return MPI_ERR_KEYVAL;
    *is_found = attribute != NULL;
    if (attribute)
        *value = value_for_c(attribute);
    return MPI_SUCCESS;
}

static int set_attribute(struct scope *scope, int key, void *value)
{
    struct keyval *keyval = find_keyval(key, scope->kind);
    if (!keyval)
        return MPI_ERR_KEYVAL;
    object_retain(keyval);
    int error = delete_attribute(scope, key);
    if (!error)
        store(scope, key, keyval, value, false);
    object_release(keyval);
    return error;
}

static void destroy_keyval(struct object *object)
{
    free(object);
}

static int create_keyval(struct keyval model, int *key)
{
    struct keyval *keyval = memcpy(must_allocate(sizeof model), &model, sizeof model);
    object_init(&keyval->object, destroy_keyval);
    *key = (int)object_publish(&keyval->object, KIND_KEYVAL);
    return MPI_SUCCESS;
}

static int free_keyval(enum kind kind, int *key)
{
    struct keyval *keyval = find_keyval(*key, kind);
    if (!keyval)
        return MPI_ERR_KEYVAL;
    /* Libraries free a keyval in its delete callback, which runs once for each attribute. */
    if (keyval->object.holders > 0)
        object_close(&keyval->object);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

#define ATTRIBUTE_FUNCTIONS(family, KIND, Family)                                                                \
    int ferry_##family##_create_keyval(Family##_copy_attr_function *copy, Family##_delete_attr_function *delete, \
                                       int *key, void *extra_state)                                              \
    {                                                                                                            \
        return create_keyval((struct keyval){.kind = (KIND),                                                     \
                                             .copy = (MPI_Comm_copy_attr_function *)copy,                        \
                                             .delete = (MPI_Comm_delete_attr_function *)delete,                  \
                                             .extra_state = extra_state},                                        \
                             key);                                                                               \
    }                                                                                                            \
    int ferry_##family##_free_keyval(int *key)                                                                   \
    {                                                                                                            \
        return free_keyval(KIND, key);                                                                           \
    }                                                                                                            \
    int ferry_##family##_set_attr(struct family *object, int key, void *value)                                   \
    {                                                                                                            \
        return set_attribute((struct scope *)object, key, value);                                                \
    }                                                                                                            \
    int ferry_##family##_delete_attr(struct family *object, int key)                                             \
    {                                                                                                            \
        return find_keyval(key, KIND) ? delete_attribute((struct scope *)object, key) : MPI_ERR_KEYVAL;          \
    }

ATTRIBUTE_FUNCTIONS(comm, KIND_COMM, MPI_Comm)
ATTRIBUTE_FUNCTIONS(type, KIND_TYPE, MPI_Type)
ATTRIBUTE_FUNCTIONS(win, KIND_WIN, MPI_Win)

int ferry_type_get_attr(struct type *datatype, int type_keyval, void **attribute_val, int *flag)
{
    return attribute_get((struct scope *)datatype, type_keyval, attribute_val, flag);
}

int ferry_win_get_attr(struct win *win, int win_keyval, void **attribute_val, int *flag)
{
    return attribute_get((struct scope *)win, win_keyval, attribute_val, flag);
}
