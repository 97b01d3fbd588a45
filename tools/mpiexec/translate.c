/* mpiexec's options in the words of each other launcher. */
#include "remote.h"

#include "base/memory.h"

#include <stdio.h>
#include <unistd.h>

static void rule_out(struct command *command, bool is_asked_for, const char *what)
{
    if (is_asked_for && !command->obstacle)
        command->obstacle = what;
}

/* Adds nothing without a value. */
static void add_option(struct command *command, const char *option, const char *value)
{
    if (!value)
        return;
    words_add(&command->line, "%s", option);
    words_add(&command->line, "%s", value);
}

static void add_number(struct command *command, const char *option, int number)
{
    if (number == 0)
        return;
    words_add(&command->line, "%s", option);
    words_add(&command->line, "%d", number);
}

static void add_arguments(struct command *command, const struct program *program)
{
    for (char **argument = program->arguments; *argument; argument++)
        words_add(&command->line, "%s", *argument);
}

static void add_hosts(struct command *command, const char *option, const struct hosts *hosts)
{
    char *text;
    size_t length;
    if (hosts->count == 0)
        return;
    FILE *list = open_memstream(&text, &length);
    for (int i = 0; i < hosts->count; i++)
        fprintf(list, ",%s:%d", hosts->items[i]->name, hosts->items[i]->slots);
    fclose(list);
    add_option(command, option, text + 1);
    free(text);
}

static bool is_level(const char *text, const char *level)
{
    return text && strncasecmp(text, level, strlen(level)) == 0 && strchr(":", text[strlen(level)]);
}

static void rule_out_hydra_options(struct command *command)
{
    rule_out(command, options.hydra.launcher && strcmp(options.hydra.launcher, "ssh") != 0, "-launcher");
    rule_out(command, options.hydra.local_name, "-localhost");
}

static void add_slurm_binding(struct command *command)
{
    static const char *const levels[][2] = {{"none", "none"},  {"hwthread", "threads"}, {"core", "cores"},
                                            {"numa", "ldoms"}, {"package", "sockets"},  {"socket", "sockets"}};
    const char *binding = options.bind_to ? NULL : "none";
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++)
        if (is_level(options.bind_to, levels[i][0]))
            binding = levels[i][1];
    rule_out(command, !binding, "this level of --bind-to");
    rule_out(command, options.map_by, "--map-by");
    add_option(command, "--cpu-bind", binding);
}

/* Naming each rank's host is the last resort: Slurm 22 then reports ranks on one host as being on several. */
static void add_slurm_hosts(struct command *command, const struct hosts *hosts, int ranks)
{
    bool is_even = hosts->count == 1 || ranks % hosts->slots == 0;
    for (int i = 1; i < hosts->count; i++)
        is_even &= hosts->items[i]->slots == hosts->items[0]->slots;
    char *text;
    size_t length;
    FILE *list = open_memstream(&text, &length);
    for (int i = 0, left = is_even ? hosts->count : ranks; left > 0; i = (i + 1) % hosts->count)
        for (int slot = is_even ? 1 : hosts->items[i]->slots; slot > 0 && left > 0; slot--, left--)
            fprintf(list, ",%s", hosts->items[i]->name);
    fclose(list);
    add_option(command, "--nodelist", text + 1);
    free(text);
    add_number(command, "--nodes", is_even ? hosts->count : 0);
    add_number(command, "--ntasks-per-node", is_even ? ranks / hosts->count : 0);
    add_option(command, "--distribution", is_even ? "block" : "arbitrary");
}

void translate_for_slurm(struct command *command)
{
    const struct program *program = &options.programs[0];
    rule_out(command, options.program_count > 1, "a second program after \":\"");
    rule_out(command, options.remote_shell, "-launcher-exec");
    rule_out(command, options.hydra.interface, "-iface");
    rule_out_hydra_options(command);
    if (!getenv("SLURM_MPI_TYPE"))
        words_add(&command->line, "--mpi=pmi2");
    words_add(&command->line, "--kill-on-bad-exit=1");
    words_add(&command->line, "--export=ALL");
    words_add(&command->line, "--overcommit");
    words_add(&command->line, "--overlap");
    words_add(&command->line, "--input=0");
    add_number(command, "--ntasks", program->ranks);
    if (options.hosts.count)
        add_slurm_hosts(command, &options.hosts, program->ranks);
    else
        add_number(command, "--ntasks-per-node", options.ranks_per_host);
    add_slurm_binding(command);
    add_option(command, "--chdir", program->folder);
    if (options.tags_output)
        words_add(&command->line, "--label");
    /* srun's own way would also set the variables for srun, and splits values at commas. */
    if (options.variables.count + program->variables.count > 0)
        words_add(&command->line, "env");
    for (int i = 0; i < options.variables.count; i++)
        words_add(&command->line, "%s", options.variables.items[i]);
    for (int i = 0; i < program->variables.count; i++)
        words_add(&command->line, "%s", program->variables.items[i]);
    add_arguments(command, program);
}

static void add_hydra_variables(struct command *command, const char *option, const struct variables *variables)
{
    for (int i = 0; i < variables->count; i++) {
        int length = (int)strcspn(variables->items[i], "=");
        words_add(&command->line, "%s", option);
        words_add(&command->line, "%.*s", length, variables->items[i]);
        words_add(&command->line, "%s", variables->items[i] + length + 1);
    }
}

static const char *hydra_level(const char *level)
{
    return is_level(level, "package") ? "socket" : level;
}

void translate_for_hydra(struct command *command)
{
    rule_out(command, options.map_by && strchr(options.map_by, ':'), "a modifier of --map-by");
    rule_out(command, is_level(options.map_by, "node") || is_level(options.map_by, "slot"), "this level of --map-by");
    rule_out(command, options.revisits_host, "a -host that two programs share with another between them");
    add_hosts(command, "-hosts", &options.hosts);
    add_number(command, "-ppn", options.hosts.count ? 0 : options.ranks_per_host);
    add_option(command, "-launcher", options.hydra.launcher || !options.remote_shell ? options.hydra.launcher : "ssh");
    add_option(command, "-launcher-exec", options.remote_shell);
    add_option(command, "-localhost", options.hydra.local_name);
    add_option(command, "-iface", options.hydra.interface);
    add_option(command, "-bind-to", hydra_level(options.bind_to ? options.bind_to : options.map_by));
    add_option(command, "-map-by", hydra_level(options.map_by));
    if (options.tags_output)
        words_add(&command->line, "-prepend-rank");
    add_hydra_variables(command, "-genv", &options.variables);
    for (int i = 0; i < options.program_count; i++) {
        const struct program *program = &options.programs[i];
        if (i > 0)
            words_add(&command->line, ":");
        add_number(command, "-n", program->ranks);
        add_option(command, "-wdir", program->folder);
        add_hydra_variables(command, "-env", &program->variables);
        add_arguments(command, program);
    }
}

/* PRRTE passes on only the variables that are named. It looks up the value of a bare name. */
static void add_prrte_variables(struct command *command, const struct program *program)
{
    struct variables stated = {0};
    variables_set_all(&stated, &options.variables);
    variables_set_all(&stated, &program->variables);
    for (char **inherited = environ; *inherited; inherited++) {
        if (variable_travels(*inherited) && variables_find(&stated, *inherited) == stated.count) {
            words_add(&command->line, "-x");
            words_add(&command->line, "%.*s", (int)strcspn(*inherited, "="), *inherited);
        }
    }
    for (int i = 0; i < stated.count; i++)
        add_option(command, "-x", stated.items[i]);
    free(stated.items);
}

static void add_prrte_setting(struct command *command, const char *name, const char *value)
{
    if (value)
        words_add(&command->line, "--prtemca");
    add_option(command, name, value);
}

void translate_for_prrte(struct command *command)
{
    bool deals_by_host = options.ranks_per_host && !options.hosts.count;
    const char *map_by = is_level(options.map_by, "socket") ? "package" : options.map_by ? options.map_by : "slot";
    rule_out_hydra_options(command);
    rule_out(command, deals_by_host && options.map_by, "-ppn together with --map-by");
    words_add(&command->line, "--allow-run-as-root");
    add_prrte_setting(command, "plm_ssh_agent", options.remote_shell);
    add_prrte_setting(command, "prte_if_include", options.hydra.interface);
    words_add(&command->line, "--map-by");
    if (deals_by_host)
        words_add(&command->line, "ppr:%d:node:OVERSUBSCRIBE", options.ranks_per_host);
    else
        words_add(&command->line, "%s%s", map_by, strcasestr(map_by, ":oversubscribe") ? "" : ":OVERSUBSCRIBE");
    if (options.bind_to || !options.map_by)
        add_option(command, "--bind-to", options.bind_to ? options.bind_to : "none");
    add_option(command, "--output", options.tags_output ? "tag" : NULL);
    for (int i = 0; i < options.program_count; i++) {
        const struct program *program = &options.programs[i];
        if (i > 0)
            words_add(&command->line, ":");
        add_hosts(command, "--host", program->hosts.count ? &program->hosts : &options.hosts);
        add_number(command, "-n", program->ranks);
        add_option(command, "--wdir", program->folder);
        add_prrte_variables(command, program);
        add_arguments(command, program);
    }
}
