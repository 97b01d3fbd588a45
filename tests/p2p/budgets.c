/* Ranks may have different budgets for unexpected data, and so different windows of credit. */
// run: 2
// run: 2 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
#include "check.h"

int main(void)
{
    enum { BYTES = 3000, MESSAGES = 1000 };
    const char *own_rank = getenv("PMI_RANK");
    CHECK(own_rank);
    setenv("FERRY_UNEXPECTED_BUDGET", strcmp(own_rank, "0") == 0 ? "256K" : "1G", true);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    unsigned char *data = patterned(BYTES, rank), in[BYTES];
    for (int sender = 0; sender < 2; sender++) {
        for (int i = 0; i < MESSAGES && rank == sender; i++)
            MPI_Send(data, BYTES, MPI_BYTE, !rank, i, WORLD);
        for (int i = 0; i < MESSAGES && rank != sender; i++) {
            MPI_Recv(in, BYTES, MPI_BYTE, !rank, i, WORLD, MPI_STATUS_IGNORE);
            CHECK(has_pattern(in, BYTES, sender));
        }
    }
    free(data);
    return MPI_Finalize();
}
