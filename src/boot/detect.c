#include "boot/detect.h"

#include "base/say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char lost_descriptor[] = "a wrapper must keep the variable PMI_FD, and the descriptor that it names";
static const char use_another[] = "use Ferry's mpiexec, or a launcher that offers PMI-1 or PMIx";

/* A variable with at least that value shows a job of several processes. */
static const struct sign {
    const char *variable;
    long least;
    const char *advice;
} signs[] = {
    {"PMI_PORT", 0, "Ferry reaches Hydra through PMI_FD, so leave out -pmi-port"},
    {"PMI_SIZE", 2, lost_descriptor},
    {"FERRY_SIZE", 2, lost_descriptor},
    {"OMPI_COMM_WORLD_SIZE", 2, use_another},
    {"MV2_COMM_WORLD_SIZE", 2, use_another},
    {"MPIRUN_NPROCS", 2, use_another},
    {"JSM_NAMESPACE_SIZE", 2, use_another},
    {"FLUX_JOB_SIZE", 2, use_another},
    {"MP_PROCS", 2, use_another},
    {"PALS_RANKID", 1, use_another},
    {"ALPS_APP_PE", 1, use_another},
    {"SLURM_STEP_NUM_TASKS", 2, "give srun the option --mpi=pmi2 or --mpi=pmix"},
};

enum { FINGERPRINT_SIZE = 256 };

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value ? value : "";
}

/* Changes when another launcher comes between a rank and its descendant. */
static const char *fingerprint(char text[static FINGERPRINT_SIZE])
{
    int length = snprintf(text, FINGERPRINT_SIZE, "%.16s", value_of("SLURM_STEP_ID"));
    for (size_t i = 0; i < ARRAY_LENGTH(signs); i++)
        length += snprintf(text + length, FINGERPRINT_SIZE - length, ",%.16s", value_of(signs[i].variable));
    return text;
}

bool launcher_detect(const struct launcher **launcher)
{
    char text[FINGERPRINT_SIZE];
    *launcher = getenv("PMI_FD") ? &pmi_launcher : getenv("PMIX_NAMESPACE") ? &pmix_launcher : NULL;
    if (*launcher || strcmp(value_of(TAKEN_VARIABLE), fingerprint(text)) == 0)
        return true;
    for (const struct sign *sign = signs; sign < signs + ARRAY_LENGTH(signs); sign++) {
        const char *value = value_of(sign->variable);
        if (*value && strtol(value, NULL, 10) >= sign->least)
            return explain("%s=%s shows that a launcher started this process among others, but Ferry cannot talk to "
                           "it: %s. To run alone, start the program with `mpiexec -n 1`",
                           sign->variable, value, sign->advice);
    }
    return true;
}

void launcher_hide_from_children(void)
{
    char text[FINGERPRINT_SIZE];
    unsetenv("PMI_FD");
    unsetenv("PMIX_NAMESPACE");
    setenv(TAKEN_VARIABLE, fingerprint(text), true);
}

int launcher_allocated_hosts(void)
{
    return (int)strtol(value_of("SLURM_JOB_NUM_NODES"), NULL, 10);
}
