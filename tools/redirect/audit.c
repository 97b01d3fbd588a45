/* A module for LD_AUDIT (see rtld-audit(7)), which makes the loader open Ferry's library in place of another MPI's.
 *
 * It goes by the name that is asked for, so it outranks an RPATH, and each ABI's programs get their own library. A
 * preloaded library would answer for both ABIs. */
#include "libraries.h"

#include "base/compiler.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

/* What the loader's reserve of static TLS holds for certain, beyond the tunable. */
enum { TLS_RESERVE = 1024 };

static char **arguments;
static bool is_starting = true;

AT_LOAD void note_arguments(int argc, char **argv)
{
    (void)argc;
    arguments = argv;
}

EXPORT unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* Returns NULL if this Ferry was built without that library. */
static char *own_library(const char *name)
{
    static char path[PATH_MAX];
    Dl_info module;
    if (!dladdr(path, &module))
        return NULL;
    int folder_length = (int)(strlen(module.dli_fname) - strlen(REDIRECT_MODULE));
    snprintf(path, sizeof path, "%.*s%s", folder_length, module.dli_fname, name);
    return access(path, R_OK) == 0 ? path : NULL;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie, (void)flag;
    if (!file_name_after(name, "libmpi"))
        return (char *)name;
    char target[PATH_MAX];
    bool is_path = file_name_after(name, "") != name;
    const struct library *library = library_named(name);
    /* Programs that call dlopen often name a link that has no version. */
    if (!library && is_path && realpath(name, target))
        library = library_named(target);
    /* A path that leads nowhere may be a probe for what is installed. */
    if (!library || (is_path && access(name, F_OK) != 0))
        return (char *)name;
    if (library->family == FAMILY_OPEN_MPI) {
        dprintf(STDERR_FILENO,
                "ferry: %s needs %s, which is Open MPI's. Ferry cannot stand in for it: rebuild the program with "
                "Ferry's mpicc, mpicxx or mpifort.\n",
                arguments[0], library->name);
        _exit(1);
    }
    char *path = own_library(library->replacement);
    return path ? path : (char *)name;
}

static size_t static_tls_bytes(const struct link_map *map)
{
    bool is_static = false;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        is_static |= entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_STATIC_TLS;
    /* The program itself has no name here, and its TLS is placed in time. */
    const ElfW(Ehdr) *header = (const void *)map->l_addr;
    if (!is_static || !*map->l_name || !header)
        return 0;
    const ElfW(Phdr) *segments = (const void *)(map->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static size_t granted_tls_bytes(const char *tunables)
{
    size_t bytes = 0;
    while ((tunables = strstr(tunables, TLS_TUNABLE)))
        bytes = strtoul(tunables += strlen(TLS_TUNABLE), NULL, 0);
    return bytes;
}

/* With any audit module, glibc sizes the static TLS before it has seen the program's libraries, and one that needs
 * much (jemalloc, a sanitizer) then fails to load. None of the program has run yet, so it can start over with more. */
static void ensure_static_tls(size_t bytes)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    tunables = tunables ? tunables : "";
    bool was_started_by_kernel = getauxval(AT_BASE) != 0;
    if (bytes <= TLS_RESERVE + granted_tls_bytes(tunables) || !was_started_by_kernel)
        return;
    char *raised, program[PATH_MAX];
    if (realpath("/proc/self/exe", program) &&
        asprintf(&raised, "%s%s" TLS_TUNABLE "%zu", tunables, *tunables ? ":" : "", bytes) > 0 &&
        setenv("GLIBC_TUNABLES", raised, true) == 0)
        execv(program, arguments);
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    static size_t needed;
    if (is_starting)
        ensure_static_tls(needed += static_tls_bytes(map));
    return 0;
}

EXPORT void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    is_starting &= activity != LA_ACT_CONSISTENT;
}
