/* Spawning and publishing through PMI-1, as Hydra does them. */
#include "base/memory.h"
#include "base/say.h"
#include "boot/pmi.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PARENT_PORT_KEY "ferry-parent"

/* Hydra gives children the environment that it gave this job, which lacks what the program has set since. */
static struct words starting_environment;

AT_LOAD void note_environment(void)
{
    for (char **variable = environ; getenv("HYDI_CONTROL_FD") && *variable; variable++)
        words_add(&starting_environment, "%s", *variable);
}

static bool is_new(const char *variable)
{
    for (int i = 0; i < starting_environment.count; i++)
        if (strcmp(starting_environment.items[i], variable) == 0)
            return false;
    return true;
}

static void list_arguments(struct words *arguments, const struct spawn_command *command)
{
    words_add(arguments, "env");
    for (char **variable = environ; *variable; variable++)
        if (is_new(*variable) && variable_travels(*variable) && !strchr(*variable, '\n'))
            words_add(arguments, "%s", *variable);
    words_add_all(arguments, &command->variables);
    words_add_all(arguments, &command->arguments);
}

static bool write_command(FILE *request, const struct spawn *spawn, int index)
{
    const struct spawn_command *command = &spawn->commands[index];
    const char *hosts = command->host_file ? command->host_file : command->hosts;
    bool has_line_end = strchr(command->folder, '\n') || (hosts && strchr(hosts, '\n'));
    struct words arguments = {0};
    list_arguments(&arguments, command);
    fprintf(request, "mcmd=spawn\nnprocs=%d\nexecname=%s\ntotspawns=%d\nspawnssofar=%d\nargcnt=%d\n", command->ranks,
            arguments.items[0], spawn->count, index + 1, arguments.count - 1);
    for (int i = 1; i < arguments.count; i++) {
        fprintf(request, "arg%d=%s\n", i, arguments.items[i]);
        has_line_end |= strchr(arguments.items[i], '\n') != NULL;
    }
    words_free(&arguments);
    fprintf(request, "preput_num=1\npreput_key_0=" PARENT_PORT_KEY "\npreput_val_0=%s\n", spawn->port);
    fprintf(request, "info_num=%d\ninfo_key_0=wdir\ninfo_val_0=%s\n", hosts ? 2 : 1, command->folder);
    if (hosts)
        fprintf(request, "info_key_1=%s\ninfo_val_1=%s\n", command->host_file ? "hostfile" : "host", hosts);
    fputs("endcmd\n", request);
    return !has_line_end || explain("Hydra cannot pass on an argument that has a line end in it");
}

static bool pmi_spawn(const struct spawn *spawn)
{
    char *text;
    size_t length;
    FILE *request = open_memstream(&text, &length);
    bool is_good = true;
    for (int i = 0; i < spawn->count && is_good; i++)
        is_good = write_command(request, spawn, i);
    fclose(request);
    is_good = is_good && pmi_ask_with("spawn_result", text);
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
    if (port[strcspn(port, " \n")])
        return explain("Hydra cannot publish the name of a port that has a blank in it");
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

const struct launcher_services pmi_services = {pmi_spawn, pmi_parent_port, pmi_publish, pmi_unpublish, pmi_look_up};
