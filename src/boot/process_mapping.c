#include "boot/process_mapping.h"

#include <stdlib.h>
#include <string.h>

/* Reads `before` and then a number of up to nine digits. */
static bool take_number(const char **text, const char *before, int *number)
{
    size_t skipped = strlen(before);
    if (strncmp(*text, before, skipped) != 0)
        return false;
    size_t digits = strspn(*text + skipped, "0123456789");
    *number = (int)strtol(*text + skipped, NULL, 10);
    *text += skipped + digits;
    return digits >= 1 && digits <= 9;
}

bool process_mapping_parse(const char *text, int *hosts, int size)
{
    static const char opening[] = "(vector";
    if (strncmp(text, opening, strlen(opening)) != 0)
        return false;
    int placed = 0;
    for (text += strlen(opening); *text != ')';) {
        int first, host_count, ranks_each;
        if (!take_number(&text, ",(", &first) || !take_number(&text, ",", &host_count) ||
            !take_number(&text, ",", &ranks_each) || *text++ != ')')
            return false;
        for (int64_t i = 0; i < (int64_t)host_count * ranks_each && placed < size; i++)
            hosts[placed++] = first + (int)(i / ranks_each);
    }
    for (int rank = placed; placed > 0 && rank < size; rank++)
        hosts[rank] = hosts[rank % placed];
    return placed > 0;
}
