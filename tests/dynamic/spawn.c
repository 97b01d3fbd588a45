// run: 0
// run: 2
// run: 2 FERRY_TRANSPORTS=tcp
// run: 2 mpich
/* The program spawns itself, and the first argument says what the children do. Set SPREAD to run it on several hosts.
 */
#include "dynamic/dynamic.h"

static char *self;

static MPI_Comm spawn_self(const char *role, int count, MPI_Comm parents)
{
    MPI_Comm children;
    int codes[] = {-1, -1, -1}, size;
    CHECK_EQUAL(
        MPI_Comm_spawn(self, (char *[]){(char *)role, NULL}, count, MPI_INFO_NULL, 0, parents, &children, codes),
        MPI_SUCCESS);
    MPI_Comm_remote_size(children, &size);
    CHECK(size == count && codes[0] == MPI_SUCCESS && codes[count - 1] == MPI_SUCCESS);
    return children;
}

static void merge_and_talk(MPI_Comm inter, bool is_child)
{
    MPI_Comm all, neighbours;
    int size, own, sum, neighbour_count;
    talk_to_all(inter);
    MPI_Intercomm_merge(inter, is_child, &all);
    MPI_Comm_size(all, &size);
    MPI_Comm_rank(all, &own);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQUAL(sum, size * (size - 1) / 2);

    MPI_Win window;
    long *counter, one = 1;
    MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, all, &counter, &window);
    *counter = 0;
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; target++)
        MPI_Accumulate(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, MPI_SUM, window);
    MPI_Win_fence(0, window);
    CHECK_EQUAL(*counter, size);
    MPI_Win_free(&window);

    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    MPI_Comm_size(neighbours, &neighbour_count);
    CHECK(neighbour_count == size || getenv("FERRY_TRANSPORTS") || getenv("FERRY_RANKS_PER_HOST") || getenv("SPREAD"));
    MPI_Comm_free(&neighbours);
    MPI_Comm_free(&all);
}

static void parents_and_children_talk(void)
{
    MPI_Comm children = spawn_self("talk", 3, WORLD);
    merge_and_talk(children, false);
    MPI_Comm_disconnect(&children);
    CHECK(children == MPI_COMM_NULL);
}

/* Two sets of children that share only their parents are bridged, and then all are merged. */
static void bridge_and_talk(MPI_Comm side, MPI_Comm line, int remote_leader)
{
    MPI_Comm bridged, all;
    MPI_Intercomm_create(side, 0, line, remote_leader, 5, &bridged);
    talk_to_all(bridged);
    MPI_Intercomm_merge(bridged, 0, &all);
    talk_to_all(all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&bridged);
}

static void cousins_talk(void)
{
    MPI_Comm elder = spawn_self("elder", 2, WORLD), younger = spawn_self("younger", 2, WORLD), family;
    MPI_Intercomm_merge(elder, 0, &family);
    bridge_and_talk(family, younger, 0);
    MPI_Comm_free(&family);
    MPI_Comm_disconnect(&elder);
    MPI_Comm_disconnect(&younger);
}

static void children_spawn_too(void)
{
    MPI_Comm children = spawn_self("spawner", 1, WORLD);
    MPI_Comm_disconnect(&children);
}

static void several_commands(void)
{
    MPI_Comm children;
    MPI_Info infos[] = {info_of("wdir", "/usr"), info_of("env", "OWN=its own")};
    MPI_Info_set(infos[1], "soft", "7:1:-5,9");
    char *first[] = {"describe", ":", "a b", "-n", "", NULL}, *second[] = {"describe", NULL};
    int codes[5], is_root = rank == ranks - 1;
    setenv("INHERITED", "x y", true);
    MPI_Comm_spawn_multiple(2, is_root ? (char *[]){self, self} : NULL, (char **[]){first, second}, (int[]){1, 4},
                            infos, ranks - 1, WORLD, &children, codes);
    CHECK(codes[2] == MPI_SUCCESS && codes[3] == MPI_ERR_SPAWN);
    for (int child = 0; rank == 0 && child < 3; child++) {
        char text[200];
        MPI_Recv(text, sizeof text, MPI_CHAR, child, 0, children, MPI_STATUS_IGNORE);
        if (strcmp(text, child ? "app 1|x y|its own|elsewhere" : "app 0|x y|none|in /usr|:|a b|-n|") != 0)
            check_failed(__FILE__, __LINE__, "a child says", text);
    }
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&infos[0]);
    MPI_Info_free(&infos[1]);
}

static void describe(MPI_Comm parent, char **arguments)
{
    char text[200], folder[4096] = "";
    int *app, is_set;
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &app, &is_set);
    CHECK(getcwd(folder, sizeof folder));
    sprintf(text, "app %d|%s|%s|%s", *app, getenv("INHERITED"), getenv("OWN") ? getenv("OWN") : "none",
            strcmp(folder, "/usr") == 0 ? "in /usr" : "elsewhere");
    for (; *arguments; arguments++)
        sprintf(strchr(text, '\0'), "|%s", *arguments);
    MPI_Send(text, sizeof text, MPI_CHAR, 0, 0, parent);
}

/* The child finalizes without disconnecting, and without waiting for its send. */
static void last_words_arrive(void)
{
    enum { BYTES = 300000 };
    MPI_Comm children = spawn_self("hasty", 1, WORLD);
    unsigned char *data = patterned(BYTES, 0);
    for (int tag = 0; rank == 0 && tag < 2; tag++) {
        usleep(20000);
        MPI_Recv(data, BYTES, MPI_BYTE, 0, tag, children, MPI_STATUS_IGNORE);
        CHECK(has_pattern(data, tag ? 8 : BYTES, 9));
    }
    free(data);
    MPI_Comm_free(&children);
}

static void be_hasty(MPI_Comm parent)
{
    static unsigned char *data;
    MPI_Request request;
    data = patterned(300000, 9);
    MPI_Isend(data, 300000, MPI_BYTE, 0, 0, parent, &request);
    MPI_Request_free(&request);
    MPI_Send(data, 8, MPI_BYTE, 0, 1, parent);
}

/* Each way goes more than any window of credit, and the child's window is the smallest that there is. */
static void flood(MPI_Comm inter, bool is_child)
{
    static int message[8192];
    for (int i = 0; rank == 0 && i < 600; i++) {
        bool sends = (i < 300) == is_child;
        message[0] = sends ? i : -1;
        if (sends)
            MPI_Send(message, LENGTH(message), MPI_INT, 0, 0, inter);
        else
            MPI_Recv(message, LENGTH(message), MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        CHECK_EQUAL(message[0], i);
    }
}

static void jobs_with_different_budgets_talk(void)
{
    MPI_Comm child;
    MPI_Info info = info_of("env", "FERRY_UNEXPECTED_BUDGET=65536");
    MPI_Comm_spawn(self, (char *[]){"flood", NULL}, 1, info, 0, WORLD, &child, MPI_ERRCODES_IGNORE);
    flood(child, false);
    MPI_Comm_disconnect(&child);
    MPI_Info_free(&info);
}

static void failures_are_named(void)
{
    MPI_Comm children;
    MPI_Info absent = info_of("wdir", "/absent"), soft = info_of("soft", "many");
    int codes[2] = {0};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
#define SPAWN(program, count, info) MPI_Comm_spawn(program, MPI_ARGV_NULL, count, info, 0, WORLD, &children, codes)
    CHECK_ERROR(SPAWN("./absent", 2, MPI_INFO_NULL), MPI_ERR_SPAWN, "cannot run ./absent");
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN);
    CHECK_ERROR(SPAWN(self, 1, absent), MPI_ERR_SPAWN, "/absent");
    CHECK_ERROR(SPAWN(self, 1, soft), MPI_ERR_INFO_VALUE, "\"many\"");
    CHECK_ERROR(SPAWN(self, -1, MPI_INFO_NULL), MPI_ERR_ARG, "maxprocs");
    /* Hydra and PRRTE end the whole job for these. */
    if (getenv("FERRY_RANK") || ranks == 1) {
        CHECK_ERROR(SPAWN("true", 2, MPI_INFO_NULL), MPI_ERR_SPAWN, "without calling MPI_Init");
        CHECK_ERROR(SPAWN("false", 1, MPI_INFO_NULL), MPI_ERR_SPAWN, "exited with code 1");
    }
    MPI_Info_free(&absent);
    MPI_Info_free(&soft);
}

static void play(const char *role, MPI_Comm parent, char **arguments)
{
    MPI_Comm again, family;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_parent(&again);
    MPI_Comm_get_name(parent, name, &(int){0});
    CHECK(again == parent && strcmp(name, "MPI_COMM_PARENT") == 0);
    if (strcmp(role, "hasty") == 0) {
        be_hasty(parent);
        return;
    }
    if (strcmp(role, "talk") == 0)
        merge_and_talk(parent, true);
    if (strcmp(role, "elder") == 0) {
        MPI_Intercomm_merge(parent, 1, &family);
        bridge_and_talk(family, MPI_COMM_NULL, 0);
        MPI_Comm_free(&family);
    }
    if (strcmp(role, "younger") == 0)
        bridge_and_talk(WORLD, parent, 0);
    if (strcmp(role, "spawner") == 0)
        parents_and_children_talk();
    if (strcmp(role, "flood") == 0)
        flood(parent, true);
    if (strcmp(role, "describe") == 0)
        describe(parent, arguments);
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    self = argv[0];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Comm_get_parent(&parent);
    CHECK_EQUAL(parent != MPI_COMM_NULL, argc > 1);
    if (argc > 1) {
        play(argv[1], parent, argv + 2);
    } else {
        parents_and_children_talk();
        cousins_talk();
        children_spawn_too();
        several_commands();
        last_words_arrive();
        jobs_with_different_budgets_talk();
        failures_are_named();
    }
    return MPI_Finalize();
}
