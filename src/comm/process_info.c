#include "comm/process_info.h"

#include "boot/job.h"
#include "generated/environment.h"
#include "generated/info.h"
#include "object/error.h"
#include "object/info.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LEVEL(name) \
    {               \
        name, #name \
    }
static const struct {
    int level;
    const char *name;
} thread_levels[] = {LEVEL(MPI_THREAD_SINGLE), LEVEL(MPI_THREAD_FUNNELED), LEVEL(MPI_THREAD_SERIALIZED),
                     LEVEL(MPI_THREAD_MULTIPLE)};

const char *thread_level_name(int level)
{
    for (size_t i = 0; i < ARRAY_LENGTH(thread_levels); i++)
        if (thread_levels[i].level == level)
            return thread_levels[i].name;
    return NULL;
}

int thread_level_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(thread_levels); i++)
        if (strcmp(thread_levels[i].name, name) == 0)
            return thread_levels[i].level;
    return -1;
}

static void describe_command(struct info *info, int argc, char **argv)
{
    char text[MPI_MAX_INFO_VAL];
    if (argc < 1 || !argv || !argv[0])
        return;
    copy_text(text, sizeof text, argv[0]);
    info_set(info, "command", text);
    size_t used = 0;
    text[0] = '\0';
    for (int i = 1; i < argc && argv[i] && used < sizeof text; i++)
        used += snprintf(text + used, sizeof text - used, i > 1 ? " %s" : "%s", argv[i]);
    info_set(info, "argv", text);
}

/* glibc passes these to constructors. Programs may pass MPI_Init none, and may overwrite their own. */
AT_LOAD void describe_start(int argc, char **argv)
{
    char directory[MPI_MAX_INFO_VAL];
    struct utsname system;
    describe_command(&info_env, argc, argv);
    uname(&system);
    info_set(&info_env, "host", system.nodename);
    info_set(&info_env, "arch", system.machine);
    if (getcwd(directory, sizeof directory))
        info_set(&info_env, "wdir", directory);
}

void process_info_publish(int thread_level)
{
    info_set_number(&info_env, "maxprocs", job.size);
    info_set(&info_env, "thread_level", thread_level_name(thread_level));
}

int ferry_info_create_env(int argc, char **argv, struct info **info)
{
    if (argc < 0)
        return fail(MPI_ERR_ARG, "argc is %d, which is negative", argc);
    *info = info_copy(&info_env);
    /* It must describe the same before MPI_Init as after. */
    if (info_get(*info, "maxprocs")) {
        ferry_info_delete(*info, "maxprocs");
        ferry_info_delete(*info, "thread_level");
    }
    describe_command(*info, argc, argv);
    return MPI_SUCCESS;
}
