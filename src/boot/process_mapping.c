#include "boot/process_mapping.h"

#include <stdlib.h>
#include <string.h>

static bool take(const char **text, const char *expected)
{
    bool is_next = strncmp(*text, expected, strlen(expected)) == 0;
    *text += is_next ? strlen(expected) : 0;
    return is_next;
}

/* Reads `before` and then a number of up to nine digits. */
static bool take_number(const char **text, const char *before, int *number)
{
    if (!take(text, before))
        return false;
    size_t digits = strspn(*text, "0123456789");
    *number = (int)strtol(*text, NULL, 10);
    *text += digits;
    return digits >= 1 && digits <= 9;
}

struct placing {
    int *hosts;
    int placed, size;
};

static bool take_block(const char **text, struct placing *placing)
{
    int first, host_count = 1, ranks_each = 1;
    bool is_triple = take(text, "(");
    if (!take_number(text, "", &first))
        return false;
    if (is_triple && !(take_number(text, ",", &host_count) && take_number(text, ",", &ranks_each) && take(text, ")")))
        return false;
    for (int64_t i = 0; i < (int64_t)host_count * ranks_each && placing->placed < placing->size; i++)
        placing->hosts[placing->placed++] = first + (int)(i / ranks_each);
    return true;
}

static void repeat(struct placing *placing, int from, int times)
{
    int period = placing->placed - from;
    for (int64_t i = period; i < (int64_t)period * times && placing->placed < placing->size; i++, placing->placed++)
        placing->hosts[placing->placed] = placing->hosts[placing->placed - period];
}

bool process_mapping_parse(const char *text, int *hosts, int size)
{
    struct placing placing = {hosts, 0, size};
    if (!take(&text, "(vector"))
        return false;
    for (int bracket = 0, times; take(&text, ",");) {
        if (take(&text, "["))
            bracket = placing.placed;
        if (!take_block(&text, &placing))
            return false;
        if (take_number(&text, "]x", &times))
            repeat(&placing, bracket, times);
    }
    repeat(&placing, 0, size);
    return *text == ')' && placing.placed == size;
}
