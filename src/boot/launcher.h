/* What Ferry needs from whatever started the job. A function that fails explains why and returns false. */
#pragma once
#include "base/compiler.h"

struct launcher {
    /* Fills in the job's launcher as soon as it can take an abort, and then the rank, the size, and which rank is on
     * which host. */
    bool (*connect)(void);
    /* Keys are made unique by the rank that puts them. Values are text without spaces, of up to 900 bytes. */
    bool (*put)(const char *key, const char *value);
    /* Waits for all ranks, after which what they put can be got. */
    bool (*exchange)(void);
    bool (*get)(int rank, const char *key, char *value, size_t size);
    /* These return -1 when the launcher does not say. */
    int (*app_number)(void);
    int (*universe_size)(void);
    void (*abort)(int code);
    void (*disconnect)(void);
};

INTERNAL const struct launcher pmi_launcher, pmix_launcher;
