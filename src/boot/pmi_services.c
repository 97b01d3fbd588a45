/* Spawning and publishing through PMI-1, as Hydra does them. */
#include "base/memory.h"
#include "base/say.h"
#include "boot/pmi.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PARENT_PORT_KEY "ferry-parent"

static void read_starting_environment(struct words *variables)
{
    FILE *file = fopen("/proc/self/environ", "re");
    char *variable = NULL;
    for (size_t room = 0; file && getdelim(&variable, &room, '\0', file) > 0;)
        words_add(variables, "%s", variable);
    free(variable);
    if (file)
        fclose(file);
}

static bool is_among(const char *word, const struct words *words)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

/* Hydra gives children the environment that it gave this job, so env adds what the program has set since. */
static void list_arguments(struct words *arguments, const struct spawn_command *command)
{
    struct words starting = {0};
    read_starting_environment(&starting);
    words_add(arguments, "env");
    for (char **variable = environ; *variable; variable++)
        if (variable_travels(*variable) && !is_among(*variable, &starting))
            words_add(arguments, "%s", *variable);
    words_free(&starting);
    words_add_all(arguments, &command->variables);
    words_add_all(arguments, &command->arguments);
}

/* Hydra ends the job on an empty value, and its versions disagree about backslashes. */
static bool can_carry(const char *value)
{
    return !value || (*value && !strpbrk(value, "\n\\"));
}

static bool pmi_can_spawn(const struct spawn_command *command)
{
    struct words arguments = {0};
    list_arguments(&arguments, command);
    bool can = can_carry(command->folder) && can_carry(command->hosts) && can_carry(command->host_file) &&
               !strchr(command->arguments.items[0], '='); /* env would take it for a variable */
    for (int i = 0; i < arguments.count; i++)
        can &= can_carry(arguments.items[i]);
    words_free(&arguments);
    return can;
}

static void write_command(FILE *request, const struct spawn *spawn, int index)
{
    const struct spawn_command *command = &spawn->commands[index];
    const char *hosts = command->host_file ? command->host_file : command->hosts;
    struct words arguments = {0};
    list_arguments(&arguments, command);
    fprintf(request, "mcmd=spawn\nnprocs=%d\nexecname=%s\ntotspawns=%d\nspawnssofar=%d\nargcnt=%d\n", command->ranks,
            arguments.items[0], spawn->count, index + 1, arguments.count - 1);
    for (int i = 1; i < arguments.count; i++)
        fprintf(request, "arg%d=%s\n", i, arguments.items[i]);
    words_free(&arguments);
    fprintf(request, "preput_num=1\npreput_key_0=" PARENT_PORT_KEY "\npreput_val_0=%s\n", spawn->port);
    fprintf(request, "info_num=%d\ninfo_key_0=wdir\ninfo_val_0=%s\n", hosts ? 2 : 1, command->folder);
    if (hosts)
        fprintf(request, "info_key_1=%s\ninfo_val_1=%s\n", command->host_file ? "hostfile" : "host", hosts);
    fputs("endcmd\n", request);
}

static bool pmi_spawn(const struct spawn *spawn)
{
    char *text;
    size_t length;
    FILE *request = open_memstream(&text, &length);
    for (int i = 0; i < spawn->count; i++)
        write_command(request, spawn, i);
    fclose(request);
    bool is_good = pmi_ask_with("spawn_result", text);
    free(text);
    return is_good;
}

static bool pmi_parent_port(char *port, size_t size)
{
    const char *is_spawned = getenv("PMI_SPAWNED");
    return is_spawned && strcmp(is_spawned, "1") == 0 && pmi_get_key(PARENT_PORT_KEY, port, size);
}

static bool pmi_publish(uint64_t name, const char *port)
{
    if (!can_carry(port) || strchr(port, ' '))
        return explain("Hydra cannot publish a port's name that is empty, or has a blank or a backslash in it");
    return pmi_ask("publish_result", "cmd=publish_name service=ferry-%" PRIx64 " port=%s\n", name, port);
}

static bool pmi_unpublish(uint64_t name)
{
    return pmi_ask("unpublish_result", "cmd=unpublish_name service=ferry-%" PRIx64 "\n", name);
}

static bool pmi_look_up(uint64_t name, char *port, size_t size)
{
    return pmi_ask("lookup_result", "cmd=lookup_name service=ferry-%" PRIx64 "\n", name) &&
           snprintf(port, size, "%s", pmi_reply_field("port")) > 0;
}

const struct launcher_services pmi_services = {pmi_can_spawn, pmi_spawn,     pmi_parent_port,
                                               pmi_publish,   pmi_unpublish, pmi_look_up};
