/* Info objects: keys and values, in the order in which they were first set. */
#pragma once
#include "object/object.h"

struct info {
    struct object object;
    int count;
    struct info_entry {
        char *key, *value;
    } * entries;
};

INTERNAL struct info info_env;

struct info *info_create(void);
void info_set(struct info *info, const char *key, const char *value);
void info_set_number(struct info *info, const char *key, int64_t value);

/* These take NULL for an empty object. */
const char *info_get(const struct info *info, const char *key);
struct info *info_copy(const struct info *info);
