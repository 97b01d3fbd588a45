#include "base/settings.h"

#include "base/say.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NUMBER(field, name, initial, ...) .field = (initial),
#define SWITCH NUMBER
#define TEXT NUMBER
struct settings settings = {
#include "base/settings.def"
};
#undef NUMBER
#undef SWITCH
#undef TEXT

#define NUMBER(field, name, initial, lowest, highest, help) \
    {SETTING_NUMBER, "FERRY_" #name, help, &settings.field, lowest, highest},
#define SWITCH(field, name, initial, help) {SETTING_SWITCH, "FERRY_" #name, help, &settings.field, 0, 1},
#define TEXT(field, name, initial, help) {SETTING_TEXT, "FERRY_" #name, help, &settings.field, 0, 0},
const struct setting setting_list[] = {
#include "base/settings.def"
};
const int setting_count = ARRAY_LENGTH(setting_list);

/* Variables that the tools set or read. */
static const char *const other_variables[] = {
    "FERRY_LAUNCH",       "FERRY_RANK",       "FERRY_RANK_TAKEN", "FERRY_PARENT_PORT",
    "FERRY_SIZE",         "FERRY_LOCAL_RANK", "FERRY_LOCAL_SIZE", "FERRY_LIFELINE_FD",
    "FERRY_DEATH_LOG_FD", "FERRY_CC",         "FERRY_CXX",        "FERRY_FC",
};

static const char units[] = "KMG";

static bool parse_number(const struct setting *setting, const char *text)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    bool is_valid = end != text && errno == 0;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        is_valid &= !__builtin_mul_overflow(number, KIB << 10 * (unit - units), &number);
        end += strncasecmp(end + 1, "iB", 2) == 0 ? 3 : toupper((unsigned char)end[1]) == 'B' ? 2 : 1;
    }
    if (!is_valid || end[strspn(end, " \r")] || number < setting->lowest || number > setting->highest)
        return explain("%s is \"%s\", but it must be a whole number from %" PRId64 " to %" PRId64, setting->name, text,
                       setting->lowest, setting->highest);
    *(int64_t *)setting->value = number;
    return true;
}

static bool parse_switch(const struct setting *setting, const char *text)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)setting->value = i % 2;
            return true;
        }
    }
    return explain("%s is \"%s\", but it must be on or off", setting->name, text);
}

bool settings_load(void)
{
    static bool is_loaded;
    for (int i = 0; !is_loaded && i < setting_count; i++) {
        const struct setting *setting = &setting_list[i];
        const char *text = getenv(setting->name);
        if (!text || !*text)
            continue;
        if (setting->kind == SETTING_TEXT)
            *(const char **)setting->value = text;
        else if (!(setting->kind == SETTING_NUMBER ? parse_number : parse_switch)(setting, text))
            return false;
    }
    is_loaded = true;
    return true;
}

static bool assigns(const char *assignment, const char *name)
{
    size_t length = strlen(name);
    return strncmp(assignment, name, length) == 0 && assignment[length] == '=';
}

void settings_warn_of_unknown(void)
{
    for (char **assignment = environ; *assignment; assignment++) {
        bool is_known = strncmp(*assignment, "FERRY_", strlen("FERRY_")) != 0;
        for (int i = 0; !is_known && i < setting_count; i++)
            is_known = assigns(*assignment, setting_list[i].name);
        for (size_t i = 0; !is_known && i < ARRAY_LENGTH(other_variables); i++)
            is_known = assigns(*assignment, other_variables[i]);
        if (!is_known)
            say("%.*s is not a setting, and has no effect. `ferry-info --settings` lists them.",
                (int)strcspn(*assignment, "="), *assignment);
    }
}

const char *setting_format(const struct setting *setting, char text[static 32])
{
    if (setting->kind == SETTING_TEXT)
        return *(const char **)setting->value;
    if (setting->kind == SETTING_SWITCH)
        return *(bool *)setting->value ? "on" : "off";
    int64_t number = *(int64_t *)setting->value;
    int unit = 0;
    for (; units[unit] && number >= KIB && number % KIB == 0; unit++)
        number /= KIB;
    snprintf(text, 32, "%" PRId64 "%.*s", number, unit > 0, &units[unit ? unit - 1 : 0]);
    return text;
}

bool settings_next_item(const char **list, char item[static SETTING_ITEM_SIZE])
{
    static const char separators[] = ", \t\r\n";
    *list += strspn(*list, separators);
    size_t length = strcspn(*list, separators);
    snprintf(item, SETTING_ITEM_SIZE, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}
