// run: 6
// run: 6 mpich
#include "check.h"

static void check_members(MPI_Group group, int count, const int *expected)
{
    MPI_Group world;
    int size, members[6];
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &size);
    CHECK_EQUAL(size, count);
    MPI_Group_translate_ranks(group, size, (int[]){0, 1, 2, 3, 4, 5}, world, members);
    CHECK(memcmp(members, expected, count * sizeof(int)) == 0);
    MPI_Group_free(&world);
    MPI_Group_free(&group);
}

static void algebra(void)
{
    MPI_Group world, a, b, result;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){4, 0, 3}, &a);
    MPI_Group_range_incl(world, 1, (int[][3]){{5, 0, -2}}, &b);
    MPI_Group_union(a, b, &result);
    check_members(result, 5, (int[]){4, 0, 3, 5, 1});
    MPI_Group_intersection(b, a, &result);
    check_members(result, 1, (int[]){3});
    MPI_Group_difference(a, b, &result);
    check_members(result, 2, (int[]){4, 0});
    MPI_Group_range_excl(world, 2, (int[][3]){{0, 1, 1}, {4, 4, 1}}, &result);
    check_members(result, 3, (int[]){2, 3, 5});
    MPI_Group_difference(a, world, &result);
    CHECK(result == MPI_GROUP_EMPTY);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Group_excl(world, 2, (int[]){1, 1}, &result), MPI_ERR_RANK, "ranks[1] names rank 1 again");
    check_members(b, 3, (int[]){5, 3, 1});
    MPI_Group_free(&a);
    MPI_Group_free(&world);
}

static void split_and_compare(void)
{
    MPI_Comm comm;
    MPI_Group group;
    int result;
    MPI_Comm_split(WORLD, rank == 2 ? MPI_UNDEFINED : rank % 2, -rank, &comm);
    CHECK((comm == MPI_COMM_NULL) == (rank == 2));
    if (rank != 2) {
        MPI_Comm_group(comm, &group);
        check_members(group, 2 + rank % 2, rank % 2 ? (int[]){5, 3, 1} : (int[]){4, 0});
        MPI_Comm_free(&comm);
    }
    for (int reverses = 0; reverses < 2; reverses++) {
        MPI_Comm_split(WORLD, 0, reverses ? -rank : 0, &comm);
        MPI_Comm_compare(comm, WORLD, &result);
        CHECK_EQUAL(result, reverses ? MPI_SIMILAR : MPI_CONGRUENT);
        MPI_Comm_free(&comm);
    }
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval, (void)state;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes(void)
{
    int keyval, deletions = 0, flag, *value;
    MPI_Comm copy;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &flag);
    CHECK(flag && *value >= 32767);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &keyval, NULL);
    MPI_Comm_set_attr(WORLD, keyval, &deletions);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_get_attr(copy, keyval, &value, &flag);
    CHECK(flag && value == &deletions);
    MPI_Comm_delete_attr(WORLD, keyval);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free(&copy);
    CHECK_EQUAL(deletions, 2);
}

TEST_MAIN(algebra, split_and_compare, attributes)
