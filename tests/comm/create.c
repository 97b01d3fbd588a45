// run: 1
// run: 5
// run: 18
// run: 4 mpich
/* Every way to make an intracommunicator. */
#include "check.h"

/* Checks a communicator against the world ranks that it should have, and frees it. */
static void check_members(MPI_Comm comm, const int *expected, int count)
{
    int size, members[64];
    MPI_Comm_size(comm, &size);
    CHECK_EQUAL(size, count);
    MPI_Allgather(&rank, 1, MPI_INT, members, 1, MPI_INT, comm);
    CHECK(memcmp(members, expected, count * sizeof(int)) == 0);
    MPI_Comm_free(&comm);
}

/* Those with this rank's color, in the order of their keys. */
static int draw_colors(uint64_t seed, int *color, int *key, int *members)
{
    int colors[64], keys[64], count = 0;
    bool has_one_color = seed % 4 == 0;
    for (int i = 0; i < ranks; i++) {
        colors[i] = has_one_color ? 1 : (int)random_below(&seed, 3);
        keys[i] = (int)random_below(&seed, 4) - 2;
    }
    for (int wanted = -2; wanted < 2; wanted++)
        for (int i = 0; i < ranks; i++)
            if (colors[i] == colors[rank] && keys[i] == wanted)
                members[count++] = i;
    *color = colors[rank];
    *key = keys[rank];
    return count;
}

static void all_constructors_agree(void)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    for (int seed = 0; seed < 20; seed++) {
        int color, key, members[64], count = draw_colors(seed, &color, &key, members);
        MPI_Comm made[4];
        MPI_Group_incl(world, count, members, &group);
        MPI_Comm_split(WORLD, color ? color : MPI_UNDEFINED, key, &made[0]);
        MPI_Comm_create(WORLD, color ? group : MPI_GROUP_EMPTY, &made[1]);
        MPI_Comm_create_group(WORLD, color ? group : MPI_GROUP_EMPTY, 7, &made[2]);
        MPI_Comm_create_from_group(color ? group : MPI_GROUP_EMPTY, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made[3]);
        MPI_Group_free(&group);
        for (int i = 0; i < LENGTH(made); i++)
            color ? check_members(made[i], members, count) : CHECK(made[i] == MPI_COMM_NULL);
    }
    MPI_Group_free(&world);
}

static void many_live_at_once(void)
{
    enum { COUNT = 100000 };
    static MPI_Comm comms[COUNT];
    MPI_Request request;
    if (ranks > 5)
        return;
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_dup(i ? comms[i / 2] : WORLD, &comms[i]);
    for (int i = 0; i < COUNT; i += 97) {
        MPI_Isend(&i, 1, MPI_INT, (rank + 1) % ranks, 0, comms[i], &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    /* Every other message stays unreceived. */
    for (int i = (COUNT - 1) / 97 * 97, got; i >= 0; i -= 2 * 97) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_free(&comms[i]);
}

static bool has_hint(MPI_Comm comm, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL] = "unset";
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    MPI_Info_free(&info);
    return strcmp(value, expected) == 0;
}

static void hints_are_kept_but_not_copied(void)
{
    MPI_Info info;
    MPI_Comm hinted, copy;
    MPI_Request request;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    MPI_Info_set(info, "unknown", "true");
    MPI_Comm_idup_with_info(WORLD, info, &hinted, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_dup(hinted, &copy);
    CHECK(has_hint(hinted, "mpi_assert_no_any_tag", "true") && has_hint(copy, "mpi_assert_no_any_tag", "false"));
    CHECK(has_hint(hinted, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem"));
    CHECK(has_hint(hinted, "unknown", "unset") && has_hint(copy, "mpi_memory_alloc_kinds", "mpi,system"));
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,cuda:device");
    MPI_Comm_set_info(copy, info);
    CHECK(has_hint(copy, "mpi_assert_no_any_tag", "true") && has_hint(copy, "mpi_assert_memory_alloc_kinds", "unset"));
    MPI_Comm_free(&copy);
    MPI_Comm_free(&hinted);
    MPI_Info_free(&info);
}

static void split_by_hardware(void)
{
    MPI_Comm host, guided;
    MPI_Info info;
    int relation, size;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "hwloc://Machine");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &guided);
    MPI_Comm_compare(host, guided, &relation);
    CHECK_EQUAL(relation, MPI_CONGRUENT);
    MPI_Comm_free(&guided);
    MPI_Comm_free(&host);
    MPI_Info_set(info, "mpi_hw_resource_type", "abacus");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &guided);
    CHECK(guided == MPI_COMM_NULL);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &guided);
    if (guided != MPI_COMM_NULL) {
        MPI_Comm_size(guided, &size);
        CHECK(size < ranks);
        MPI_Comm_free(&guided);
    }
    MPI_Comm_split_type(WORLD, rank ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0, info, &host);
    rank ? CHECK(host == MPI_COMM_NULL) : check_members(host, &rank, 1);
    MPI_Info_free(&info);
}

static void the_null_handle_has_a_name(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_name(MPI_COMM_NULL, name, &(int){0});
    CHECK(strcmp(name, "MPI_COMM_NULL") == 0);
}

static void bad_input_leaves_no_one_waiting(void)
{
    MPI_Comm comm;
    MPI_Group world;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int code = MPI_Comm_split(WORLD, rank ? MPI_UNDEFINED : -5, 0, &comm);
    rank ? CHECK_EQUAL(code, MPI_SUCCESS) : CHECK_ERROR(code, MPI_ERR_ARG, "color is -5");
    CHECK_ERROR(MPI_Comm_split_type(WORLD, 12345, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG, "split_type is 12345");
    MPI_Comm_group(WORLD, &world);
    if (ranks > 1)
        CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, world, &comm), MPI_ERR_GROUP, "no member of MPI_COMM_SELF");
    MPI_Group_free(&world);
}

TEST_MAIN(all_constructors_agree, many_live_at_once, hints_are_kept_but_not_copied, split_by_hardware,
          the_null_handle_has_a_name, bad_input_leaves_no_one_waiting)
