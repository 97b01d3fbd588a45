#include "redirect.h"

#include "libraries.h"
#include "linkage.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The running tool is in PREFIX/bin. Returns PREFIX/lib, or "". */
static const char *library_folder(void)
{
    static char folder[PATH_MAX];
    char tool[PATH_MAX];
    if (!*folder && realpath("/proc/self/exe", tool)) {
        *strrchr(tool, '/') = '\0';
        snprintf(folder, sizeof folder, "%.*slib", (int)(basename(tool) - tool), tool);
    }
    return folder;
}

bool is_installed(const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", library_folder(), name);
    return access(path, R_OK) == 0;
}

char *redirect_assignment(const char *present)
{
    char module[PATH_MAX + sizeof REDIRECT_MODULE], *assignment;
    snprintf(module, sizeof module, "%s/" REDIRECT_MODULE, library_folder());
    if (!is_installed(REDIRECT_MODULE) || (present && strstr(present, module)))
        return NULL;
    /* The loader asks the modules in order, and each may overrule the one before. */
    int length =
        asprintf(&assignment, "LD_AUDIT=%s%s%s", present ? present : "", present && *present ? ":" : "", module);
    return length > 0 ? assignment : NULL;
}

bool is_linked_here(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct linkage linkage = linkage_read(fd);
    close(fd);
    size_t length = strcspn(linkage.search_path, ":");
    return linkage.needs_standard_abi && length == strlen(library_folder()) &&
           strncmp(linkage.search_path, library_folder(), length) == 0;
}
