#include "options.h"

#include "base/memory.h"
#include "base/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { LARGEST_HOST_FILE = 16 << 20 };

struct options options;

static const char usage[] =
    "usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n"
    "\n"
    "For each program:\n"
    "  -n, -np N             start N ranks (default: one for each CPU, or 1 with several programs)\n"
    "  -wdir FOLDER          run in FOLDER\n"
    "  -env NAME VALUE       set a variable\n"
    "For the whole job:\n"
    "  -genv NAME VALUE      set a variable; NAME=VALUE works too, here and for -env\n"
    "  -x NAME[=VALUE]       the same; ranks inherit the whole environment anyway\n"
    "  --bind-to LEVEL       none (default), hwthread, core, l1cache, l2cache, l3cache, numa or package\n"
    "  --map-by LEVEL[:PE=N] deal ranks out over LEVEL, with N cores each\n"
    "  --tag-output          start each line of output with the rank\n"
    "  --profile FILE.html   write a page that shows where the time went\n"
    "  --timeout SECONDS     end the job after this long, with status 124\n"
    "  --survive             when a rank dies, tell the others and let them carry on\n"
    "  --help, --version\n"
    "On several hosts, through Slurm, Hydra or PRRTE:\n"
    "  --hosts A,B:4         run on these hosts (also -host, -H)\n"
    "  --hostfile FILE       read them from FILE (also -f, -machinefile)\n"
    "  -ppn N                start N ranks on each\n"
    "  --via LAUNCHER        slurm, hydra or prrte (default: the first that is installed and fits)\n"
    "  -launcher-exec PATH   use this in place of ssh\n"
    "\n"
    "Options take one dash or two. --oversubscribe and --allow-run-as-root are accepted, and not needed.\n"
    "Ranks find FERRY_RANK, FERRY_SIZE, FERRY_LOCAL_RANK and FERRY_LOCAL_SIZE in their environment.\n";

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("mpiexec: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\n", stderr);
    exit(EXIT_USAGE);
}

int variables_find(const struct variables *variables, const char *assignment)
{
    size_t name_length = strcspn(assignment, "=") + 1;
    int index = 0;
    while (index < variables->count && strncmp(variables->items[index], assignment, name_length) != 0)
        index++;
    return index;
}

void variables_set(struct variables *variables, char *assignment)
{
    int index = variables_find(variables, assignment);
    if (!variables->items || index == variables->count) {
        variables->items = must_reallocate(variables->items, (++variables->count + 1) * sizeof(char *));
        variables->items[variables->count] = NULL;
    }
    variables->items[index] = assignment;
}

void variables_set_all(struct variables *variables, const struct variables *from)
{
    for (int i = 0; i < from->count; i++)
        variables_set(variables, from->items[i]);
}

struct parser {
    char **next;
    const char *option; /* as it was typed */
    const char *name;   /* without dashes; may go on with "=value" */
};

/* `names` is a list with spaces between. */
static bool is(const struct parser *parser, const char *names)
{
    size_t length = strcspn(parser->name, "=");
    for (const char *name = names; *name; name += strcspn(name, " "), name += *name == ' ')
        if (strcspn(name, " ") == length && strncmp(name, parser->name, length) == 0)
            return true;
    return false;
}

static char *take_word(struct parser *parser)
{
    if (!*parser->next)
        refuse("%s needs a value", parser->option);
    return *parser->next++;
}

static char *take_value(struct parser *parser)
{
    char *attached = strchr(parser->name, '=');
    return attached ? attached + 1 : take_word(parser);
}

static int take_ranks(struct parser *parser)
{
    char *text = take_value(parser), *end;
    long ranks = strtol(text, &end, 10);
    if (*end || ranks < 1 || ranks > MOST_RANKS)
        refuse("%s is \"%s\", but must be a number of ranks from 1 to %d", parser->option, text, MOST_RANKS);
    return (int)ranks;
}

static double parse_seconds(const char *source, const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || end == text || !(seconds >= 0 && seconds < 1e9))
        refuse("%s is \"%s\", but must be a number of seconds", source, text);
    return seconds;
}

static void take_variable(struct parser *parser, struct variables *variables, bool has_separate_value)
{
    char *text = take_value(parser);
    if (!*text || *text == '=')
        refuse("%s needs the name of a variable", parser->option);
    if (!strchr(text, '=') && has_separate_value && asprintf(&text, "%s=%s", text, take_word(parser)) < 0)
        refuse("out of memory");
    if (strchr(text, '='))
        variables_set(variables, text);
}

static void take_host_list(struct parser *parser, struct hosts *hosts)
{
    const char *list = take_value(parser);
    if (hosts_parse(hosts, list, strlen(list)))
        refuse("%s: %s", parser->option, explanation());
    if (hosts->count == 0)
        refuse("%s names no host", parser->option);
}

static void take_host_file(struct parser *parser, struct hosts *hosts)
{
    const char *path = take_value(parser);
    char *text = must_reallocate(NULL, LARGEST_HOST_FILE);
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, LARGEST_HOST_FILE, file) : 0;
    if (!file || ferror(file))
        refuse("cannot read the host file %s: %m", path);
    if (length == LARGEST_HOST_FILE)
        refuse("the host file %s must be smaller than %d MiB", path, LARGEST_HOST_FILE >> 20);
    fclose(file);
    int bad_line = hosts_parse(hosts, text, length);
    free(text);
    if (bad_line)
        refuse("%s, line %d: %s", path, bad_line, explanation());
    if (hosts->count == 0)
        refuse("the host file %s names no host", path);
}

static bool parse_host_option(struct parser *parser, struct program *program)
{
    if (is(parser, "hosts host H"))
        take_host_list(parser, &program->hosts);
    else if (is(parser, "hostfile machinefile f"))
        take_host_file(parser, &program->hosts);
    else if (is(parser, "ppn npernode N perhost"))
        options.ranks_per_host = take_ranks(parser);
    else if (is(parser, "via"))
        options.via = take_value(parser);
    else if (is(parser, "launcher-exec"))
        options.remote_shell = take_value(parser);
    else if (is(parser, "launcher"))
        options.hydra.launcher = take_value(parser);
    else if (is(parser, "localhost"))
        options.hydra.local_name = take_value(parser);
    else if (is(parser, "iface"))
        options.hydra.interface = take_value(parser);
    else
        return false;
    return true;
}

/* Rank 0 writes it, and may run in another folder. */
static void take_profile(struct parser *parser)
{
    char *path = take_value(parser), *folder = *path == '/' ? NULL : get_current_dir_name(), *assignment;
    if (asprintf(&assignment, "FERRY_PROFILE=%s%s%s", folder ? folder : "", folder ? "/" : "", path) < 0)
        refuse("out of memory");
    variables_set(&options.variables, assignment);
    free(folder);
}

static _Noreturn void print_and_exit(const char *text)
{
    fputs(text, stdout);
    exit(EXIT_SUCCESS);
}

static void parse_option(struct parser *parser, struct program *program)
{
    parser->option = *parser->next++;
    parser->name = parser->option + (parser->option[1] == '-' ? 2 : 1);
    if (is(parser, "n np c"))
        program->ranks = take_ranks(parser);
    else if (is(parser, "wdir wd"))
        program->folder = take_value(parser);
    else if (is(parser, "argc"))
        program->argument_count = take_ranks(parser);
    else if (is(parser, "spawned-under"))
        options.is_spawned = true, options.outer_launcher = (int)strtol(take_value(parser), NULL, 10);
    else if (is(parser, "env"))
        take_variable(parser, &program->variables, true);
    else if (is(parser, "genv x"))
        take_variable(parser, &options.variables, is(parser, "genv"));
    else if (is(parser, "bind-to"))
        options.bind_to = take_value(parser);
    else if (is(parser, "map-by"))
        options.map_by = take_value(parser);
    else if (is(parser, "tag-output prepend-rank l"))
        options.tags_output = true;
    else if (is(parser, "survive disable-auto-cleanup"))
        options.survives = true;
    else if (is(parser, "profile"))
        take_profile(parser);
    else if (is(parser, "timeout"))
        options.timeout = parse_seconds(parser->option, take_value(parser));
    else if (is(parser, "help h"))
        print_and_exit(usage);
    else if (is(parser, "version V"))
        print_and_exit("mpiexec (Ferry) " FERRY_VERSION "\n");
    else if (!parse_host_option(parser, program) &&
             !is(parser, "oversubscribe allow-run-as-root genvall envall use-hwthread-cpus"))
        refuse("%s is not an option; `mpiexec --help` lists them", parser->option);
}

static void parse_program(struct parser *parser)
{
    struct program program = {0};
    while (*parser->next && **parser->next == '-' && strcmp(*parser->next, "--") != 0)
        parse_option(parser, &program);
    parser->next += *parser->next && strcmp(*parser->next, "--") == 0;
    program.arguments = parser->next;
    while (*parser->next &&
           (parser->next - program.arguments < program.argument_count || strcmp(*parser->next, ":") != 0))
        parser->next++;
    if (parser->next == program.arguments)
        refuse("there is no program to run; `mpiexec --help` shows how to give one");
    options.programs = must_reallocate(options.programs, (options.program_count + 1) * sizeof program);
    options.programs[options.program_count++] = program;
}

static void apply_ranks_per_host(struct hosts *hosts)
{
    for (int i = 0; options.ranks_per_host && i < hosts->count; i++) {
        hosts->slots += options.ranks_per_host - hosts->items[i]->slots;
        hosts->items[i]->slots = options.ranks_per_host;
    }
}

/* Appends a slot for each of the program's ranks to the job's hosts. */
static void seat_program(const struct program *program)
{
    int64_t rounds = program->ranks / program->hosts.slots, left = program->ranks % program->hosts.slots;
    for (int i = 0; i < program->hosts.count && (rounds > 0 || left > 0); i++) {
        const struct host *host = program->hosts.items[i];
        hosts_add(&options.hosts, host->name, (int)(rounds * host->slots + clamp64(left, 0, host->slots)));
        options.revisits_host |= strcasecmp(host->name, options.hosts.items[options.hosts.count - 1]->name) != 0;
        left -= host->slots;
    }
}

/* Hosts that only the first program names are the whole job's. */
static void settle_hosts(void)
{
    struct program *first = options.programs, *end = first + options.program_count;
    bool are_shared = true;
    for (struct program *program = first; program < end; program++) {
        apply_ranks_per_host(&program->hosts);
        are_shared &= program == first || program->hosts.count == 0;
        if (program->ranks == 0)
            program->ranks = options.program_count > 1 ? 1 : (int)min64(program->hosts.slots, MOST_RANKS);
    }
    if (are_shared) {
        options.hosts = first->hosts;
        first->hosts = (struct hosts){0};
        return;
    }
    for (const struct program *program = first; program < end; program++) {
        if (program->hosts.count == 0)
            refuse("%s has no -host, but a program after the first has one", program->arguments[0]);
        seat_program(program);
    }
}

void options_parse(char **arguments)
{
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    if (timeout && *timeout)
        options.timeout = parse_seconds("MPIEXEC_TIMEOUT", timeout);
    struct parser parser = {.next = arguments};
    for (parse_program(&parser); *parser.next; parse_program(&parser))
        *parser.next++ = NULL;
    settle_hosts();
}
