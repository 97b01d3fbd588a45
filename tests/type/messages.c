/* The two ends of a message lay one signature out differently. */
// run: 2
// run: 2 mpich
#include "model.h"

/* The same scalars, in reverse order of address and with a gap after each. */
static MPI_Datatype reversed(const struct model *model, long *extent)
{
    static int lengths[MOST_ENTRIES];
    static MPI_Aint addresses[MOST_ENTRIES];
    static MPI_Datatype types[MOST_ENTRIES];
    const MPI_Datatype by_size[] = {[1] = MPI_CHAR, [2] = MPI_SHORT, [4] = MPI_INT, [8] = MPI_DOUBLE};
    MPI_Datatype members, type;
    *extent = 0;
    for (int e = model->count - 1; e >= 0; e--) {
        lengths[e] = 1;
        addresses[e] = *extent;
        types[e] = by_size[model->entries[e].size];
        *extent += model->entries[e].size + 1;
    }
    MPI_Type_create_struct(model->count, lengths, addresses, types, &members);
    MPI_Type_create_resized(members, 0, *extent, &type);
    MPI_Type_free(&members);
    MPI_Type_commit(&type);
    return type;
}

static void send_sample(struct sample *sample)
{
    unsigned char *memory = patterned(sample->span, 3), *packed = malloc(sample->bytes + 1);
    int position = 0;
    MPI_Pack(memory + sample->origin, sample->count, sample->model.type, packed, sample->bytes, &position, WORLD);
    CHECK_EQUAL(position, sample->bytes);
    check_packed(sample, memory, packed);
    MPI_Send(memory + sample->origin, sample->count, sample->model.type, 1, 0, WORLD);
    memset(memory, 0, sample->span);
    if (!sample->overlaps) {
        MPI_Recv(memory + sample->origin, sample->count, sample->model.type, 1, 0, WORLD, MPI_STATUS_IGNORE);
        check_unpacked(sample, memory, packed);
    }
    free(memory);
    free(packed);
}

static void return_sample(struct sample *sample)
{
    const struct model *model = &sample->model;
    long extent, at = 0;
    MPI_Datatype type = reversed(model, &extent);
    unsigned char *memory = calloc(sample->count * extent + 1, 1);
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    int scalars;
    MPI_Recv(memory, sample->count, type, 0, 0, WORLD, &status);
    MPI_Get_elements(&status, type, &scalars);
    CHECK_EQUAL(scalars, sample->count * model->count);
    for (int i = 0; i < sample->count; i++) {
        for (long e = 0, place = (i + 1) * extent; e < model->count; e++) {
            CHECK_EQUAL(memory[place - 1], 0);
            place -= model->entries[e].size + 1;
            for (int byte = 0; byte < model->entries[e].size; byte++)
                CHECK(memory[place + byte] == pattern_byte(sample->places[at++], 3));
        }
    }
    if (!sample->overlaps)
        MPI_Isend(memory, sample->count, type, 0, 0, WORLD, &request);
    MPI_Type_free(&type); /* The request keeps it alive. */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(memory);
}

static void random_messages(void)
{
    seed = 2;
    for (int round = 0; round < 300; round++) {
        struct sample sample = random_sample();
        (rank == 0 ? send_sample : return_sample)(&sample);
        free_sample(&sample);
    }
}

static void from_bottom(void)
{
    enum { COUNT = 100000 };
    static double odd[2 * COUNT];
    int number = rank == 0 ? 7 : 0;
    MPI_Aint addresses[2];
    MPI_Datatype members[] = {MPI_INT, MPI_DATATYPE_NULL}, type;
    for (int i = 0; i < 2 * COUNT && rank == 0; i++)
        odd[i] = i;
    MPI_Get_address(&number, &addresses[0]);
    MPI_Get_address(odd + 1, &addresses[1]);
    MPI_Type_vector(COUNT, 1, 2, MPI_DOUBLE, &members[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, members, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD);
    CHECK_EQUAL(number, 7);
    for (int i = 0; i < 2 * COUNT; i++)
        CHECK(odd[i] == (i % 2 || rank == 0 ? i : 0));
    MPI_Type_free(&members[1]);
    MPI_Type_free(&type);
}

static void transposition(void)
{
    enum { ROWS = 101, COLUMNS = 301 };
    static int matrix[ROWS][COLUMNS], transposed[COLUMNS][ROWS];
    MPI_Datatype strided, column;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_INT, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        matrix[i / COLUMNS][i % COLUMNS] = i;
    MPI_Sendrecv(matrix, COLUMNS, column, !rank, 0, transposed, ROWS * COLUMNS, MPI_INT, !rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    memset(matrix, 0, sizeof matrix);
    MPI_Sendrecv(transposed, ROWS * COLUMNS, MPI_INT, !rank, 0, matrix, COLUMNS, column, !rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        CHECK(matrix[i / COLUMNS][i % COLUMNS] == i && transposed[i % COLUMNS][i / COLUMNS] == i);
    MPI_Type_free(&strided);
    MPI_Type_free(&column);
}

/* Enough rounds for both loops of type/pacing.h to have each half of a piece. */
static void strides_of_powers_of_two(void)
{
    enum { PLANES = 3, BLOCKS = 400, STRIDE = 512, PLANE = (BLOCKS + 1) * STRIDE, ROUNDS = 70 };
    static char memory[PLANES * PLANE], packed[PLANES * BLOCKS * 32];
    for (int size = 1; size <= 32; size++) {
        MPI_Datatype line, face;
        MPI_Type_vector(BLOCKS, size, STRIDE, MPI_CHAR, &line);
        MPI_Type_create_hvector(PLANES, 1, PLANE, line, &face);
        MPI_Type_commit(&face);
        memset(memory, 0, sizeof memory);
        for (int round = 0; round < ROUNDS; round++) {
            int bytes = PLANES * BLOCKS * size;
            for (int i = 0; i < bytes; i++)
                packed[i] = (char)((i + round) % 113 + 1);
            MPI_Sendrecv(packed, bytes, MPI_CHAR, !rank, 0, memory, 1, face, !rank, 0, WORLD, MPI_STATUS_IGNORE);
            for (ptrdiff_t block = 0; block < (ptrdiff_t)PLANES * BLOCKS; block++) {
                const char *place = memory + block / BLOCKS * PLANE + block % BLOCKS * STRIDE;
                CHECK(memcmp(place, packed + block * size, size) == 0 && place[size] == 0 && place[STRIDE - 1] == 0);
            }
        }
        MPI_Type_free(&line);
        MPI_Type_free(&face);
    }
}

TEST_MAIN(random_messages, from_bottom, transposition, strides_of_powers_of_two)
