#include "dynamic/commands.h"

#include "base/memory.h"
#include "object/error.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The largest member of first, first + step, ... last that is at most `most`, or -1. */
static int64_t largest_in_range(int64_t first, int64_t last, int64_t step, int most)
{
    if (step < 0) {
        first -= round_up(max64(first - most, 0), -step);
        return first >= last ? first : -1;
    }
    last = min64(last, most);
    return step > 0 && first <= last ? first + (last - first) / step * step : -1;
}

/* "soft" lists the numbers of ranks that will do, as in "1,2:16:2". */
static int choose_ranks(const char *soft, int maxprocs, int *ranks)
{
    int64_t best = soft ? -1 : maxprocs;
    for (char *next = (char *)soft; next; next = *next ? next + 1 : NULL) {
        int64_t numbers[3] = {0, 0, 1};
        int count = 0;
        do
            numbers[count] = clamp64(strtoll(next + (count > 0), &next, 10), -INT32_MAX, INT32_MAX);
        while (++count < 3 && *next == ':');
        if (*next && *next != ',')
            return fail(MPI_ERR_INFO_VALUE, "the info key \"soft\" is \"%s\", but must be like \"1,2:16:2\"", soft);
        best = max64(best, largest_in_range(numbers[0], numbers[count > 1], numbers[2], maxprocs));
    }
    *ranks = (int)best;
    return best < 0 ? fail(MPI_ERR_SPAWN, "the info key \"soft\" allows no number of ranks up to %d", maxprocs)
                    : MPI_SUCCESS;
}

/* Returns memory from malloc. */
static char *absolute(const char *path)
{
    char here[PATH_MAX] = "", *joined;
    bool is_relative = *path != '/' && getcwd(here, sizeof here);
    if (asprintf(&joined, "%s%s%s", here, is_relative ? "/" : "", path) < 0)
        die("out of memory");
    return joined;
}

static char *locate(const char *program, const char *path, const char *folder)
{
    if (*program == '/')
        return access(program, X_OK) == 0 ? must_duplicate(program) : NULL;
    const char *places[] = {path, strchr(program, '/') ? NULL : getenv("PATH"), folder, "."};
    char *found = NULL;
    for (size_t i = 0; !found && i < ARRAY_LENGTH(places); i++)
        found = find_program(program, places[i]);
    char *whole = found ? absolute(found) : NULL;
    free(found);
    return whole;
}

/* Hydra ends the whole job when it cannot start a child, so what can be known beforehand is checked here. */
static int find_files(struct spawn_command *command, const char *program, const struct info *info)
{
    const char *folder = info_get(info, "wdir");
    bool is_elsewhere = command->hosts || command->host_file;
    command->folder = absolute(folder ? folder : ".");
    if (!is_elsewhere && access(command->folder, X_OK) != 0)
        return fail(MPI_ERR_SPAWN, "cannot enter the folder %s: %m", folder ? folder : ".");
    char *found = locate(program, info_get(info, "path"), command->folder);
    if (!found && !is_elsewhere)
        return fail(MPI_ERR_SPAWN, "cannot run %s: there is no such executable file", program);
    words_add(&command->arguments, "%s", found ? found : program);
    free(found);
    return MPI_SUCCESS;
}

static int take_variables(struct spawn_command *command, const char *lines)
{
    for (const char *line = lines; line && *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length > 0 && (*line == '=' || !memchr(line, '=', length)))
            return fail(MPI_ERR_INFO_VALUE, "the info key \"env\" has \"%.*s\", which is not NAME=VALUE", length, line);
        if (length > 0)
            words_add(&command->variables, "%.*s", length, line);
        line += length;
    }
    return MPI_SUCCESS;
}

int command_prepare(struct spawn_command *command, const char *program, char **argv, int maxprocs,
                    const struct info *info)
{
    if (!program)
        return fail(MPI_ERR_ARG, "the command is NULL at the root");
    if (maxprocs < 0)
        return fail(MPI_ERR_ARG, "maxprocs is %d, which is negative", maxprocs);
    command->hosts = info_get(info, "host");
    command->host_file = info_get(info, "hostfile");
    int error = choose_ranks(info_get(info, "soft"), maxprocs, &command->ranks);
    if (!error)
        error = take_variables(command, info_get(info, "env"));
    if (!error)
        error = find_files(command, program, info);
    for (; argv && *argv; argv++)
        words_add(&command->arguments, "%s", *argv);
    return error;
}

void command_clear(struct spawn_command *command)
{
    words_free(&command->arguments);
    words_free(&command->variables);
    free(command->folder);
}
