#include "diag/stuck/report.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Only a report needs libdw, so it is loaded here, and without it the report gives addresses. */
#define DW(function) ((__typeof__(&(function)))dlsym(library, #function))

void locate_source(const char *module, uint64_t address, char *text, size_t size)
{
    snprintf(text, size, "%s+%#" PRIx64, basename(module), address);
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    if (!library)
        return;
    /* The search by build id looks on this machine alone, where the standard one may ask a server. */
    Dwfl_Callbacks callbacks = {.find_debuginfo = DW(dwfl_build_id_find_debuginfo),
                                .section_address = DW(dwfl_offline_section_address)};
    Dwfl *session = DW(dwfl_begin)(&callbacks);
    Dwfl_Module *loaded = session ? DW(dwfl_report_elf)(session, module, module, -1, 0, true) : NULL;
    Dwfl_Line *line =
        loaded && DW(dwfl_report_end)(session, NULL, NULL) == 0 ? DW(dwfl_module_getsrc)(loaded, address) : NULL;
    int number = 0;
    const char *file = line ? DW(dwfl_lineinfo)(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (file)
        snprintf(text, size, "%s:%d", basename(file), number);
    DW(dwfl_end)(session);
}
