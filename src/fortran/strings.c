#include "fortran/strings.h"

#include "base/memory.h"
#include "fortran/markers.h"

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

char *string_from(const char *text, size_t length, bool trims_start)
{
    length = trimmed_length(text, length);
    for (; trims_start && length > 0 && *text == ' '; length--)
        text++;
    return memcpy(must_allocate(length + 1), text, length);
}

char *string_room(int length)
{
    return must_allocate(max64(length, 0) + 1);
}

void string_to(char *text, size_t length, const char *string)
{
    size_t used = strnlen(string, length);
    memset(mempcpy(text, string, used), ' ', length - used);
}

static char **strings_from(const char *first, size_t length, size_t stride, int count)
{
    char **strings = must_allocate((count + (size_t)1) * sizeof *strings);
    for (int i = 0; i < count; i++)
        strings[i] = string_from(first + i * stride, length, true);
    return strings;
}

char **commands_from(const char *commands, size_t length, int count)
{
    return count > 0 ? strings_from(commands, length, length, count) : NULL;
}

/* A blank argument ends the list. */
static char **argument_list(const char *first, size_t length, size_t stride)
{
    int count = 0;
    while (trimmed_length(first + count * stride, length) > 0)
        count++;
    return strings_from(first, length, stride, count);
}

char **arguments_from(const char *arguments, size_t length, int count)
{
    if (count <= 0 || IS_MARKER(arguments, mpiprivc_., argv_null))
        return MPI_ARGV_NULL;
    return argument_list(arguments, length, length);
}

/* A command's arguments are a row, and Fortran stores columns. */
char ***argument_table_from(const char *table, size_t length, int count)
{
    if (count <= 0 || IS_MARKER(table, mpiprivc_., argvs_null))
        return MPI_ARGVS_NULL;
    char ***rows = must_allocate((count + (size_t)1) * sizeof *rows);
    for (int i = 0; i < count; i++)
        rows[i] = argument_list(table + i * length, length, count * length);
    return rows;
}

void strings_free(char **strings)
{
    for (char **each = strings; each && *each; each++)
        free(*each);
    free(strings);
}

void argument_table_free(char ***table)
{
    for (char ***row = table; row && *row; row++)
        strings_free(*row);
    free(table);
}
