/* What the tests of dynamic processes share. */
#pragma once
#include "check.h"

static inline MPI_Info info_of(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* Every rank swaps messages of each protocol with every rank that it can address. */
static inline void talk_to_all(MPI_Comm comm)
{
    static const int sizes[] = {0, 24, 3000, 50000, 700000};
    int own, others, is_inter;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &others);
    MPI_Request *sends = malloc(others * sizeof(MPI_Request));
    for (int i = 0; i < LENGTH(sizes); i++) {
        unsigned char *out = patterned(sizes[i], own + i), *in = patterned(sizes[i], -1);
        for (int other = 0; other < others; other++)
            MPI_Isend(out, sizes[i], MPI_BYTE, other, i, comm, &sends[other]);
        for (int other = 0; other < others; other++) {
            CHECK_EQUAL(MPI_Recv(in, sizes[i], MPI_BYTE, other, i, comm, MPI_STATUS_IGNORE), MPI_SUCCESS);
            CHECK(has_pattern(in, sizes[i], other + i));
        }
        CHECK_EQUAL(MPI_Waitall(others, sends, MPI_STATUSES_IGNORE), MPI_SUCCESS);
        free(out);
        free(in);
    }
    free(sends);
}
