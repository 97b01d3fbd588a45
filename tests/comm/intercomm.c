// run: 2
// run: 5
/* Intercommunicators between the even and the odd ranks. */
#include "check.h"

static MPI_Comm half, inter;

static void check_remote(MPI_Comm comm, int first, int stride)
{
    int size, own_rank, own_size, got;
    MPI_Comm_remote_size(comm, &size);
    MPI_Comm_size(comm, &own_size);
    MPI_Comm_rank(comm, &own_rank);
    CHECK_EQUAL(size, (ranks - first + stride - 1) / stride);
    if (own_rank >= size)
        return;
    MPI_Sendrecv(&rank, 1, MPI_INT, own_rank, 0, &got, 1, MPI_INT, own_rank, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, first + own_rank * stride);
}

static void leaders_do_not_disturb_the_user(void)
{
    MPI_Request wildcard;
    int flag;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, rank < 2 ? WORLD : MPI_COMM_NULL, 1 - rank % 2, 3, &inter);
    check_remote(inter, 1 - rank % 2, 2);
    MPI_Test(&wildcard, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Cancel(&wildcard);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
}

static void from_groups_and_dup(void)
{
    MPI_Group local, remote;
    MPI_Comm made, copy;
    int relation;
    MPI_Comm_group(inter, &local);
    MPI_Comm_remote_group(inter, &remote);
    MPI_Intercomm_create_from_groups(local, 0, remote, 0, "tag", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    MPI_Comm_dup(made, &copy);
    MPI_Comm_free(&made);
    check_remote(copy, 1 - rank % 2, 2);
    MPI_Comm_compare(copy, inter, &relation);
    CHECK_EQUAL(relation, MPI_CONGRUENT);
    MPI_Comm_free(&copy);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
}

static void split_and_create(void)
{
    MPI_Comm part;
    MPI_Group local;
    MPI_Comm_split(inter, rank / 2, 0, &part);
    CHECK_EQUAL(part == MPI_COMM_NULL, (rank ^ 1) == ranks);
    if (part != MPI_COMM_NULL) {
        check_remote(part, rank ^ 1, ranks);
        MPI_Comm_free(&part);
    }
    MPI_Comm_group(inter, &local);
    MPI_Comm_create(inter, rank % 2 ? local : MPI_GROUP_EMPTY, &part);
    CHECK(part == MPI_COMM_NULL);
    MPI_Comm_create(inter, local, &part);
    check_remote(part, 1 - rank % 2, 2);
    MPI_Comm_free(&part);
    MPI_Group_free(&local);
}

static void merge_puts_high_last(void)
{
    for (int high_side = 0; high_side < 3; high_side++) {
        MPI_Comm merged;
        int place, sum, first_side = high_side == 0;
        MPI_Intercomm_merge(inter, rank % 2 == high_side, &merged);
        MPI_Comm_rank(merged, &place);
        CHECK_EQUAL(place, rank / 2 + (rank % 2 == first_side ? 0 : (ranks + 1 - first_side) / 2));
        MPI_Allreduce(&place, &sum, 1, MPI_INT, MPI_SUM, merged);
        CHECK_EQUAL(sum, ranks * (ranks - 1) / 2);
        MPI_Comm_free(&merged);
    }
}

static void a_bad_leader_fails_its_group(void)
{
    MPI_Comm made;
    MPI_Comm_set_errhandler(half, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Intercomm_create(half, 0, WORLD, ranks, 0, &made), MPI_ERR_RANK, "leader");
    CHECK_ERROR(MPI_Intercomm_create(half, 0, WORLD, rank % 2, 0, &made), MPI_ERR_COMM, "overlap");
    MPI_Comm_free(&half);
    MPI_Comm_free(&inter);
}

TEST_MAIN(leaders_do_not_disturb_the_user, from_groups_and_dup, split_and_create, merge_puts_high_last,
          a_bad_leader_fails_its_group)
