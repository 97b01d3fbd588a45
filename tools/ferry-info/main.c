/* Describes this installation of Ferry. */
#include "base/say.h"
#include "base/settings.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    bool is_implemented;
} functions[] = {
#define MPI_FUNCTION(name, is_implemented) {#name, is_implemented},
#include "generated/functions.def"
};

static const char usage[] = "usage: ferry-info [OPTION]\n"
                            "  --version    the version of Ferry, and of MPI\n"
                            "  --settings   each FERRY_ variable, with its present value\n"
                            "  --missing    the MPI functions that are not implemented\n"
                            "With no option, prints the version and the settings.\n";

static void print_version(void)
{
    puts("Ferry " FERRY_VERSION " (MPI 5.0)");
}

static void print_settings(void)
{
    if (!settings_load())
        die("%s", explanation());
    settings_warn_of_unknown();
    for (int i = 0; i < setting_count; i++)
        printf("%s=%s\n    %s\n", setting_list[i].name, setting_format(&setting_list[i], (char[32]){0}),
               setting_list[i].help);
}

static void print_missing(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++)
        if (!functions[i].is_implemented)
            puts(functions[i].name);
}

int main(int argc, char **argv)
{
    const char *option = argc == 2 ? argv[1] : "";
    if (argc == 1) {
        print_version();
        print_settings();
    } else if (strcmp(option, "--version") == 0) {
        print_version();
    } else if (strcmp(option, "--settings") == 0) {
        print_settings();
    } else if (strcmp(option, "--missing") == 0) {
        print_missing();
    } else {
        bool is_asked = strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0;
        fputs(usage, is_asked ? stdout : stderr);
        return is_asked ? 0 : 2;
    }
    return 0;
}
