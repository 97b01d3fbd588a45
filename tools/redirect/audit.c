/* A module for LD_AUDIT (see rtld-audit(7)), which makes the loader open Ferry's library in place of another MPI's.
 *
 * It goes by the name that is asked for, so it outranks an RPATH, and each ABI's programs get their own library. A
 * preloaded library would answer for both ABIs. */
#include "libraries.h"

#include "bare.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

/* What the loader's reserve of static TLS holds for certain, beyond the tunable. */
enum { TLS_RESERVE = 1024 };

static char **arguments, **environment;
static bool is_starting = true;

AT_LOAD void note_arguments(int argc, char **argv, char **envp)
{
    (void)argc;
    arguments = argv;
    environment = envp;
}

/* `name` ends in "=". Returns the value, or "". */
static const char *variable(const char *name)
{
    for (char **entry = environment; *entry; entry++)
        if (bare_after(*entry, name))
            return bare_after(*entry, name);
    return "";
}

/* Returns false if the path leads nowhere. */
static bool resolve(const char *path, struct bare_text *target)
{
    static struct bare_text link;
    long fd = bare_call(SYS_openat, AT_FDCWD, (intptr_t)path, O_PATH | O_CLOEXEC, 0);
    if (fd < 0)
        return false;
    link.length = 0;
    bare_add(&link, "/proc/self/fd/");
    bare_add_number(&link, fd);
    target->length = max64(
        bare_call(SYS_readlinkat, AT_FDCWD, (intptr_t)link.bytes, (intptr_t)target->bytes, sizeof target->bytes - 1),
        0);
    bare_add(target, "");
    bare_call(SYS_close, fd, 0, 0, 0);
    return true;
}

/* The folder of Ferry's libraries, from this module's entry in LD_AUDIT. The program may change that later. */
static struct bare_text own_folder;

static void find_own_folder(void)
{
    for (const char *at = variable("LD_AUDIT="); *at && !bare_after(at, REDIRECT_MODULE); at++) {
        bare_add(&own_folder, (char[]){*at, '\0'});
        own_folder.length = *at == ':' ? 0 : own_folder.length;
    }
}

EXPORT unsigned la_version(unsigned version)
{
    find_own_folder();
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* Returns NULL if this Ferry was built without that library. */
static char *own_library(const char *name)
{
    static struct bare_text path;
    path.length = 0;
    bare_add(&path, own_folder.bytes);
    bare_add(&path, name);
    return bare_call(SYS_faccessat, AT_FDCWD, (intptr_t)path.bytes, R_OK, 0) == 0 ? path.bytes : NULL;
}

static void refuse(const struct library *library)
{
    static struct bare_text message;
    bare_add(&message, "ferry: ");
    bare_add(&message, arguments[0]);
    bare_add(&message, " needs ");
    bare_add(&message, library->name);
    bare_add(&message, ", which is Open MPI's. Ferry cannot stand in for it: rebuild the program with Ferry's mpicc, "
                       "mpicxx or mpifort.\n");
    bare_call(SYS_write, STDERR_FILENO, (intptr_t)message.bytes, (intptr_t)message.length, 0);
    bare_call(SYS_exit_group, 1, 0, 0, 0);
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static struct bare_text target;
    (void)cookie, (void)flag;
    bool is_path = bare_file_name(name) != name;
    /* A path that leads nowhere may be a probe for what is installed. */
    if (!bare_after(bare_file_name(name), "libmpi") || (is_path && !resolve(name, &target)))
        return (char *)name;
    const struct library *library = library_named(name);
    /* Programs that call dlopen often name a link that has no version. */
    if (!library && is_path)
        library = library_named(target.bytes);
    if (library && library->family == FAMILY_OPEN_MPI)
        refuse(library);
    char *path = library ? own_library(library->replacement) : NULL;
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
    for (; *tunables; tunables++) {
        const char *digit = bare_after(tunables, TLS_TUNABLE);
        for (bytes = digit ? 0 : bytes; digit && *digit >= '0' && *digit <= '9'; digit++)
            bytes = bytes * 10 + (*digit - '0');
    }
    return bytes;
}

/* With any audit module, glibc sizes the static TLS before it has seen the program's libraries, and one that needs
 * much (jemalloc, a sanitizer) then fails to load. None of the program has run yet, so it can start over with more. */
static void ensure_static_tls(size_t bytes)
{
    static struct bare_text raised, program;
    const char *tunables = variable("GLIBC_TUNABLES=");
    /* Where the loader was run by hand, the executable is the loader, and the arguments no longer name it. */
    if (bytes <= TLS_RESERVE + granted_tls_bytes(tunables) || !resolve("/proc/self/exe", &program) ||
        bare_after(bare_file_name(program.bytes), "ld-"))
        return;
    raised.length = 0;
    bare_add(&raised, "GLIBC_TUNABLES=");
    bare_add(&raised, tunables);
    bare_add(&raised, *tunables ? ":" TLS_TUNABLE : TLS_TUNABLE);
    bare_add_number(&raised, bytes);
    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    char *changed[count + 2];
    for (size_t i = 0; i < count; i++)
        if (!bare_after(environment[i], "GLIBC_TUNABLES="))
            changed[kept++] = environment[i];
    changed[kept++] = raised.bytes;
    changed[kept] = NULL;
    bare_call(SYS_execve, (intptr_t)program.bytes, (intptr_t)arguments, (intptr_t)changed, 0);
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
