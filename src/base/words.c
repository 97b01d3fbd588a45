#include "base/words.h"

#include "base/memory.h"
#include "base/say.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void words_add(struct words *words, const char *format, ...)
{
    words->items = must_reallocate(words->items, (words->count + 2) * sizeof(char *));
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&words->items[words->count++], format, arguments) < 0)
        die("out of memory");
    va_end(arguments);
    words->items[words->count] = NULL;
}

void words_add_all(struct words *words, const struct words *more)
{
    for (int i = 0; i < more->count; i++)
        words_add(words, "%s", more->items[i]);
}

void words_free(struct words *words)
{
    for (int i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

bool variable_travels(const char *assignment)
{
    static const char *const prefixes[] = {"PMI_",       "PMIX_",     "PRTE_", "SLURM_", "SSH_",
                                           "BASH_FUNC_", "HOSTNAME=", "PWD=",  "_="};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (strncmp(assignment, prefixes[i], strlen(prefixes[i])) == 0)
            return false;
    return true;
}

char *find_program(const char *name, const char *folders)
{
    for (const char *folder = folders; folder && *folder; folder += *folder == ':') {
        char path[PATH_MAX];
        struct stat status;
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folder, name);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return must_duplicate(path);
        folder += length;
    }
    return NULL;
}
