/* Describes this installation of Ferry. */
#include "program.h"

#include "base/say.h"
#include "base/settings.h"
#include "diag/stuck/report.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: ferry-info [OPTION | PROGRAM]\n"
                            "  PROGRAM      which MPI it is linked to, and whether Ferry can run it\n"
                            "  --version    the version of Ferry, and of MPI\n"
                            "  --settings   each FERRY_ variable, with its present value\n"
                            "  --job PID    what the ranks of a running job wait for; PID is its launcher or a rank\n"
                            "               (PID@HOST names an mpiexec on another host)\n"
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

static int print_launched_job(const char *name)
{
    char *picture = draw_launched_job(name);
    if (!picture)
        die("no rank that mpiexec %s has started is waiting on this host", name);
    fputs(picture, stdout);
    free(picture);
    return 0;
}

static int print_job(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        die("--job is \"%s\", but must be a process id", text);
    if (kill((pid_t)pid, 0) != 0)
        die("cannot look at process %ld: %m", pid);
    char *picture = draw_running_job((pid_t)pid, true);
    fputs(picture ? picture : "No rank under that process, on this host, has waited in MPI for longer than a moment.\n",
          stdout);
    free(picture);
    return 0;
}

int main(int argc, char **argv)
{
    const char *option = argc == 2 ? argv[1] : "";
    if (argc == 3 && strcmp(argv[1], "--job") == 0)
        return strchr(argv[2], '@') ? print_launched_job(argv[2]) : print_job(argv[2]);
    if (argc == 1) {
        print_version();
        print_settings();
    } else if (strcmp(option, "--version") == 0) {
        print_version();
    } else if (strcmp(option, "--settings") == 0) {
        print_settings();
    } else if (*option && *option != '-') {
        return print_program(option);
    } else {
        bool is_asked = strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0;
        fputs(usage, is_asked ? stdout : stderr);
        return is_asked ? 0 : 2;
    }
    return 0;
}
