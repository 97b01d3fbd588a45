#include "options.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_RANKS = 1 << 16 };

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
    "  --timeout SECONDS     end the job after this long, with status 124\n"
    "  --help, --version\n"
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

void variables_set(struct variables *variables, char *assignment)
{
    size_t name_length = strcspn(assignment, "=") + 1;
    int index = 0;
    while (index < variables->count && strncmp(variables->items[index], assignment, name_length) != 0)
        index++;
    if (index == variables->count) {
        variables->items = must_reallocate(variables->items, (++variables->count + 1) * sizeof(char *));
        variables->items[variables->count] = NULL;
    }
    variables->items[index] = assignment;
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
    else if (is(parser, "timeout"))
        options.timeout = parse_seconds(parser->option, take_value(parser));
    else if (is(parser, "help h"))
        print_and_exit(usage);
    else if (is(parser, "version V"))
        print_and_exit("mpiexec (Ferry) " FERRY_VERSION "\n");
    else if (!is(parser, "oversubscribe allow-run-as-root genvall envall use-hwthread-cpus"))
        refuse("%s is not an option; `mpiexec --help` lists them", parser->option);
}

static void parse_program(struct parser *parser)
{
    struct program program = {0};
    while (*parser->next && **parser->next == '-' && strcmp(*parser->next, "--") != 0)
        parse_option(parser, &program);
    parser->next += *parser->next && strcmp(*parser->next, "--") == 0;
    program.arguments = parser->next;
    while (*parser->next && strcmp(*parser->next, ":") != 0)
        parser->next++;
    if (parser->next == program.arguments)
        refuse("there is no program to run; `mpiexec --help` shows how to give one");
    options.programs = must_reallocate(options.programs, (options.program_count + 1) * sizeof program);
    options.programs[options.program_count++] = program;
}

void options_parse(char **arguments)
{
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    if (timeout && *timeout)
        options.timeout = parse_seconds("MPIEXEC_TIMEOUT", timeout);
    struct parser parser = {.next = arguments};
    for (parse_program(&parser); *parser.next; parse_program(&parser))
        *parser.next++ = NULL;
}
