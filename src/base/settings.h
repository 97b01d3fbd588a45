/* The user's settings, which settings.def declares. */
#pragma once
#include "base/compiler.h"

struct settings {
#define NUMBER(field, ...) int64_t field;
#define SWITCH(field, ...) bool field;
#define TEXT(field, ...) const char *field;
#include "base/settings.def"
#undef NUMBER
#undef SWITCH
#undef TEXT
};

INTERNAL struct settings settings;

struct setting {
    enum { SETTING_NUMBER, SETTING_SWITCH, SETTING_TEXT } kind;
    const char *name, *help;
    void *value; /* its field in `settings` */
    int64_t lowest, highest;
};

INTERNAL const struct setting setting_list[];
INTERNAL const int setting_count;

/* Reads the environment, the first time that it is called. Explains a malformed value and returns false. */
bool settings_load(void);

/* Names each FERRY_ variable that is no setting. */
void settings_warn_of_unknown(void);

/* Returns the value as a user would type it, in `text` or elsewhere. */
const char *setting_format(const struct setting *setting, char text[static 32]);

enum { SETTING_ITEM_SIZE = 64 };

/* Copies the next item of a list with commas or spaces, and moves past it. Returns false at the end. */
bool settings_next_item(const char **list, char item[static SETTING_ITEM_SIZE]);
