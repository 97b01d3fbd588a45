/* Spawning and publishing through PMIx, as PRRTE does them. */
#include "base/lock.h"
#include "base/memory.h"
#include "boot/pmix_library.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define TEXT_INFO(name, text) \
    ((pmix_info_t){.key = name, .value = {.type = PMIX_STRING, .data.string = (char *)(text)}})

/* What one pmix_app_t points to. */
struct app_details {
    struct words environment;
    pmix_info_t hosts;
};

static pmix_app_t describe(const struct spawn_command *command, const char *port, struct app_details *details)
{
    words_add(&details->environment, PARENT_PORT_VARIABLE "=%s", port);
    for (char **variable = environ; *variable; variable++)
        if (variable_travels(*variable))
            words_add(&details->environment, "%s", *variable);
    words_add_all(&details->environment, &command->variables);
    details->hosts =
        command->host_file ? TEXT_INFO(PMIX_HOSTFILE, command->host_file) : TEXT_INFO(PMIX_HOST, command->hosts);
    bool has_hosts = command->host_file || command->hosts;
    return (pmix_app_t){.cmd = command->arguments.items[0],
                        .argv = command->arguments.items,
                        .env = details->environment.items,
                        .cwd = command->folder,
                        .maxprocs = command->ranks,
                        .info = has_hosts ? &details->hosts : NULL,
                        .ninfo = has_hosts};
}

static bool pmix_spawn(const struct spawn *spawn)
{
    pmix_app_t *apps = must_allocate(spawn->count * sizeof *apps);
    struct app_details *details = must_allocate(spawn->count * sizeof *details);
    for (int i = 0; i < spawn->count; i++)
        apps[i] = describe(&spawn->commands[i], spawn->port, &details[i]);
    pmix_info_t placement[] = {TEXT_INFO(PMIX_MAPBY, "slot:OVERSUBSCRIBE"), TEXT_INFO(PMIX_BINDTO, "none")};
    pmix_nspace_t children;
    /* It returns only when they have all been started. */
    lock_release_for_long();
    pmix_status_t status = PMIX(Spawn)(placement, ARRAY_LENGTH(placement), apps, spawn->count, children);
    lock_acquire();
    for (int i = 0; i < spawn->count; i++)
        words_free(&details[i].environment);
    free(details);
    free(apps);
    return pmix_check(status, "Spawn");
}

static char *key_for(uint64_t name, pmix_key_t key)
{
    snprintf(key, sizeof(pmix_key_t), "ferry-%" PRIx64, name);
    return key;
}

static bool pmix_publish(uint64_t name, const char *port)
{
    pmix_info_t entry = TEXT_INFO("", port);
    key_for(name, entry.key);
    return pmix_check(PMIX(Publish)(&entry, 1), "Publish");
}

static bool pmix_unpublish(uint64_t name)
{
    pmix_key_t key;
    return pmix_check(PMIX(Unpublish)((char *[]){key_for(name, key), NULL}, NULL, 0), "Unpublish");
}

static bool pmix_look_up(uint64_t name, char *port, size_t size)
{
    pmix_pdata_t entry = {0};
    key_for(name, entry.key);
    if (!pmix_check(PMIX(Lookup)(&entry, 1, NULL, 0), "Lookup") || entry.value.type != PMIX_STRING)
        return false;
    snprintf(port, size, "%s", entry.value.data.string);
    free(entry.value.data.string);
    return true;
}

const struct launcher_services pmix_services = {NULL, pmix_spawn, NULL, pmix_publish, pmix_unpublish, pmix_look_up};
