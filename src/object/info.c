#include "object/info.h"

#include "base/memory.h"
#include "generated/info.h"
#include "object/error.h"

#include <stdio.h>

struct info info_env;

AT_LOAD void predefine(void)
{
    object_predefine(&info_env.object, KIND_INFO, HANDLE_BITS(MPI_INFO_ENV));
}

static void destroy(struct object *object)
{
    struct info *info = (struct info *)object;
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    free(info);
}

struct info *info_create(void)
{
    struct info *info = must_allocate(sizeof *info);
    object_init(&info->object, destroy);
    return info;
}

static struct info_entry *find(const struct info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

const char *info_get(const struct info *info, const char *key)
{
    const struct info_entry *entry = find(info, key);
    return entry ? entry->value : NULL;
}

static void append(struct info *info, const char *key, const char *value)
{
    info->entries = must_reallocate(info->entries, (info->count + 1) * sizeof *info->entries);
    info->entries[info->count++] = (struct info_entry){must_duplicate(key), must_duplicate(value)};
}

void info_set(struct info *info, const char *key, const char *value)
{
    struct info_entry *entry = find(info, key);
    if (!entry) {
        append(info, key, value);
        return;
    }
    char *old = entry->value;
    entry->value = must_duplicate(value);
    free(old);
}

void info_set_number(struct info *info, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    info_set(info, key, text);
}

struct info *info_copy(const struct info *info)
{
    struct info *copy = info_create();
    for (int i = 0; info && i < info->count; i++)
        append(copy, info->entries[i].key, info->entries[i].value);
    return copy;
}

/* The standard ABI's limit counts the terminator, and MPICH's does not. */
enum { LONGEST_KEY = 255 };

static int check_key(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length > LONGEST_KEY)
        return fail(MPI_ERR_INFO_KEY, "key has %zu characters, but must have 1 to %d", length, LONGEST_KEY);
    return MPI_SUCCESS;
}

int ferry_info_create(struct info **info)
{
    *info = info_create();
    return MPI_SUCCESS;
}

int ferry_info_dup(struct info *info, struct info **newinfo)
{
    *newinfo = info_copy(info);
    return MPI_SUCCESS;
}

int ferry_info_free(struct info *info)
{
    return info == &info_env ? fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed") : MPI_SUCCESS;
}

int ferry_info_set(struct info *info, const char *key, const char *value)
{
    if (check_key(key))
        return MPI_ERR_INFO_KEY;
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return fail(MPI_ERR_INFO_VALUE, "value has %zu characters, but at most %d fit", strlen(value),
                    MPI_MAX_INFO_VAL);
    info_set(info, key, value);
    return MPI_SUCCESS;
}

int ferry_info_delete(struct info *info, const char *key)
{
    if (check_key(key))
        return MPI_ERR_INFO_KEY;
    struct info_entry *entry = find(info, key);
    if (!entry)
        return fail(MPI_ERR_INFO_NOKEY, "key is \"%s\", which is not set", key);
    free(entry->key);
    free(entry->value);
    memmove(entry, entry + 1, (--info->count - (entry - info->entries)) * sizeof *entry);
    return MPI_SUCCESS;
}

int ferry_info_get_string(struct info *info, const char *key, int *buflen, char *value, int *flag)
{
    if (check_key(key))
        return MPI_ERR_INFO_KEY;
    if (*buflen < 0 || (*buflen > 0 && !value))
        return fail(MPI_ERR_ARG, "buflen is %d, and value is %p", *buflen, (void *)value);
    const char *found = info_get(info, key);
    *flag = found != NULL;
    if (found && *buflen > 0)
        copy_text(value, *buflen, found);
    if (found)
        *buflen = (int)strlen(found) + 1;
    return MPI_SUCCESS;
}

int ferry_info_get(struct info *info, const char *key, int valuelen, char *value, int *flag)
{
    if (valuelen < 0)
        return fail(MPI_ERR_ARG, "valuelen is %d, which is negative", valuelen);
    return ferry_info_get_string(info, key, &(int){(int)min64(valuelen, MPI_MAX_INFO_VAL) + 1}, value, flag);
}

int ferry_info_get_valuelen(struct info *info, const char *key, int *valuelen, int *flag)
{
    int size = 0, error = ferry_info_get_string(info, key, &size, NULL, flag);
    if (!error && *flag)
        *valuelen = size - 1;
    return error;
}

int ferry_info_get_nkeys(struct info *info, int *nkeys)
{
    *nkeys = info->count;
    return MPI_SUCCESS;
}

int ferry_info_get_nthkey(struct info *info, int n, char *key)
{
    if (n < 0 || n >= info->count)
        return fail(MPI_ERR_ARG, "n is %d, but info has %d keys", n, info->count);
    copy_text(key, LONGEST_KEY + 1, info->entries[n].key);
    return MPI_SUCCESS;
}
