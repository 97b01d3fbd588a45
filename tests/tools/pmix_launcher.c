/* pmix_launcher RANKS PROGRAM [ARGUMENT...]: the least launcher that serves PMIx, to test the client against. */
#include "check.h"

#include <pmix_server.h>
#include <sys/wait.h>

static const pmix_nspace_t job = "test";
static _Atomic int abort_code;

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int code, const char *message,
                              pmix_proc_t *victims, size_t count, pmix_op_cbfunc_t done, void *argument)
{
    (void)process, (void)object, (void)message, (void)victims, (void)count;
    abort_code = code;
    done(PMIX_SUCCESS, argument);
    return PMIX_SUCCESS;
}

static void describe_job(void)
{
    char host[256] = "", list[256] = "0";
    gethostname(host, sizeof host - 1);
    for (int i = 1; i < ranks; i++)
        sprintf(strchr(list, '\0'), ",%d", i);
    pmix_info_t facts[] = {
        {.key = PMIX_JOB_SIZE, .value = {.type = PMIX_UINT32, .data.uint32 = ranks}},
        {.key = PMIX_NODE_MAP, .value = {.type = PMIX_STRING}},
        {.key = PMIX_PROC_MAP, .value = {.type = PMIX_STRING}},
    };
    char *hosts, *places;
    PMIx_generate_regex(host, &hosts);
    PMIx_generate_ppn(list, &places);
    PMIx_Value_load(&facts[1].value, hosts, PMIX_REGEX);
    PMIx_Value_load(&facts[2].value, places, PMIX_REGEX);
    CHECK_EQUAL(PMIx_server_register_nspace(job, ranks, facts, LENGTH(facts), NULL, NULL), PMIX_OPERATION_SUCCEEDED);
}

static pid_t start_rank(char **arguments)
{
    pmix_proc_t process = {.nspace = "test", .rank = rank};
    char **variables = NULL;
    PMIx_server_register_client(&process, getuid(), getgid(), NULL, NULL, NULL);
    CHECK_EQUAL(PMIx_server_setup_fork(&process, &variables), PMIX_SUCCESS);
    for (; *variables; variables++)
        putenv(*variables);
    pid_t pid = fork();
    if (pid == 0) {
        execvp(arguments[0], arguments);
        _exit(127);
    }
    return pid;
}

int main(int argc, char **argv)
{
    static pmix_server_module_t callbacks = {.abort = on_abort};
    pid_t pids[16] = {0};
    CHECK(argc > 2);
    ranks = (int)strtol(argv[1], NULL, 10);
    CHECK(ranks <= LENGTH(pids));
    CHECK_EQUAL(PMIx_server_init(&callbacks, NULL, 0), PMIX_SUCCESS);
    describe_job();
    for (rank = 0; rank < ranks; rank++)
        pids[rank] = start_rank(argv + 2);
    int status = 0;
    for (int left = ranks; left > 0 && status == 0; left--)
        wait(&status);
    for (int i = 0; i < ranks; i++)
        if (waitpid(pids[i], NULL, WNOHANG) == 0)
            kill(pids[i], SIGKILL);
    PMIx_server_finalize();
    _exit(abort_code ? abort_code : status != 0); /* Past the leak checker: the server's memory is not under test. */
}
