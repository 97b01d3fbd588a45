/* The loader knows best what a program would load, so this asks ldd: once as things are, and once as under mpiexec. */
#include "program.h"

#include "base/memory.h"
#include "base/say.h"
#include "redirect/libraries.h"
#include "redirect/redirect.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The name goes through the environment, so that the shell never parses it. */
static FILE *shell(const char *command)
{
    FILE *output = popen(command, "re"); /* NOLINT(cert-env33-c) */
    if (!output)
        die("cannot start a shell: %m");
    return output;
}

static bool locate(const char *name)
{
    struct stat status;
    char *path = NULL;
    setenv("PROGRAM", name, true);
    if (!strchr(name, '/') && access(name, F_OK) != 0) {
        FILE *output = shell("command -v -- \"$PROGRAM\"");
        if (getline(&path, &(size_t){0}, output) > 0)
            name = strtok(path, "\n");
        pclose(output);
    }
    char *absolute = realpath(name, NULL);
    bool is_file = absolute && stat(absolute, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file)
        setenv("PROGRAM", absolute, true);
    else
        say("cannot examine %s: %s", name, absolute ? "it is not a file" : "there is no such program");
    free(absolute);
    free(path);
    return is_file;
}

/* Prints a line for each MPI library. Returns the one that decides, or NULL. */
static const struct library *print_libraries(bool *is_dynamic)
{
    static const char *const families[] = {
        [FAMILY_STANDARD] = "the MPI standard ABI", [FAMILY_MPICH] = "MPICH's ABI", [FAMILY_OPEN_MPI] = "Open MPI"};
    const struct library *decisive = NULL;
    FILE *output = shell("LD_AUDIT= ldd \"$PROGRAM\" 2>/dev/null");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, output) > 0;) {
        char *rest, *name = strtok_r(line, " \t\n", &rest), *address = name ? strstr(rest, " (0x") : NULL;
        const struct library *library = name ? library_named(name) : NULL;
        if (!library)
            continue;
        *(address ? address : strchrnul(rest, '\n')) = '\0';
        printf("Linked to %s: %s %s\n", families[library->family], name, *rest == '=' ? rest : "");
        decisive = decisive && decisive->family > library->family ? decisive : library;
    }
    free(line);
    *is_dynamic = pclose(output) == 0;
    return decisive;
}

/* Prints what would keep the program from running on Ferry, and returns whether there is anything. */
static bool print_obstacles(void)
{
    char *assignment = redirect_assignment(NULL), *line = NULL;
    setenv("MODULE", assignment ? strchr(assignment, '=') + 1 : "", true);
    free(assignment);
    FILE *output = shell("LC_ALL=C LD_AUDIT=$MODULE ldd -r \"$PROGRAM\" 2>&1");
    bool has_obstacle = false;
    for (size_t room = 0; getline(&line, &room, output) > 0;) {
        char name[256];
        if (sscanf(line, "undefined symbol: %255s", name) == 1 && strcasestr(name, "mpi") &&
            strspn(name, "pP_") == (size_t)(strcasestr(name, "mpi") - name))
            printf("Ferry lacks the symbol %s\n", name);
        else if (strstr(line, "=> not found") && sscanf(line, "%255s", name) == 1)
            printf("The library %s is not found\n", name);
        else
            continue;
        has_obstacle = true;
    }
    free(line);
    pclose(output);
    return has_obstacle;
}

int print_program(const char *name)
{
    if (!locate(name))
        return 2;
    bool is_dynamic;
    const struct library *library = print_libraries(&is_dynamic);
    if (!is_dynamic) {
        printf("%s is a script, or is linked statically. Ferry runs any program that it starts, and any library that "
               "it loads, with the standard ABI or MPICH's. An MPI that is linked in statically cannot be replaced.\n",
               name);
        return 0;
    }
    if (!library) {
        printf("%s is not linked to an MPI library. If it loads one later, with the standard ABI or MPICH's, Ferry's "
               "mpiexec runs it on Ferry.\n",
               name);
        return 0;
    }
    if (library->family == FAMILY_OPEN_MPI) {
        printf("Ferry cannot run %s: rebuild it with Ferry's mpicc, mpicxx or mpifort.\n", name);
        return 1;
    }
    if (!is_installed(library->replacement)) {
        printf("Ferry cannot run %s: this installation was built without %s.\n", name, library->replacement);
        return 1;
    }
    bool has_obstacle = print_obstacles();
    printf(has_obstacle ? "Ferry cannot run %s as it is.\n" : "Ferry can run %s: start it with Ferry's mpiexec.\n",
           name);
    return has_obstacle;
}
