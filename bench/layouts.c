/* Bounces five layouts from real codes between two ranks: as a datatype, and packed by hand for a plain send.
 *     mpicc -O2 layouts.c -o layouts && mpiexec -n 2 ./layouts [SCALE] */
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

static int rank, n; /* every layout's size grows with n */
static int *chosen, *lengths;

struct layout {
    const char *name;
    MPI_Datatype (*describe)(void);
    void (*pack)(char *data, char *packed), (*unpack)(char *data, char *packed);
};

/* With a constant size and direction, this compiles to the assignments that a person would write. */
INLINE char *move(bool packs, void *data, char *packed, size_t bytes)
{
    memcpy(packs ? packed : data, packs ? data : packed, bytes);
    return packed + bytes;
}

static MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent)
{
    MPI_Datatype result;
    MPI_Type_create_resized(type, 0, extent, &result);
    MPI_Type_free(&type);
    return result;
}

static MPI_Datatype repeated(MPI_Datatype type, int count)
{
    MPI_Datatype result;
    MPI_Type_contiguous(count, type, &result);
    MPI_Type_free(&type);
    return result;
}

/* Fluid dynamics: the east face of a block of cells with five unknowns and a ghost layer. */
static MPI_Datatype fluid_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(4, (int[]){n + 2, n + 2, n + 2, 5}, (int[]){n, n, 1, 5}, (int[]){1, 1, n, 0}, MPI_ORDER_C,
                             MPI_DOUBLE, &type);
    return type;
}

INLINE void fluid(bool packs, char *data, char *packed)
{
    double(*cells)[n + 2][n + 2][5] = (void *)data;
    for (int z = 1, last = n; z <= last; z++)
        for (int y = 1; y <= last; y++)
            packed = move(packs, cells[z][y][last], packed, sizeof(double[5]));
}

/* Molecular dynamics: some members of the atoms near a boundary. */
struct atom {
    double position[3], force[3];
    long tag;
    float mass;
    int kind;
};

static MPI_Datatype atoms_type(void)
{
    MPI_Aint offsets[] = {0, offsetof(struct atom, tag), offsetof(struct atom, kind)};
    MPI_Datatype atom, type;
    MPI_Type_create_struct(3, (int[]){3, 1, 1}, offsets, (MPI_Datatype[]){MPI_DOUBLE, MPI_LONG, MPI_INT}, &atom);
    MPI_Type_create_indexed_block(n * n, 1, chosen, atom, &type);
    MPI_Type_free(&atom);
    return type;
}

INLINE void atoms(bool packs, char *data, char *packed)
{
    for (const int *each = chosen, *end = each + n * n; each < end; each++) {
        struct atom *atom = (struct atom *)data + *each;
        packed = move(packs, atom->position, packed, sizeof atom->position);
        packed = move(packs, &atom->tag, packed, sizeof atom->tag);
        packed = move(packs, &atom->kind, packed, sizeof atom->kind);
    }
}

/* A Fourier transform: a complex matrix, column by column. */
static MPI_Datatype transpose_type(void)
{
    MPI_Datatype column;
    MPI_Type_vector(2 * n, 1, 2 * n, MPI_C_DOUBLE_COMPLEX, &column);
    return repeated(resized(column, sizeof(double _Complex)), 2 * n);
}

INLINE void transpose(bool packs, char *data, char *packed)
{
    for (int column = 0, side = 2 * n; column < side; column++)
        for (int row = 0; row < side; row++)
            packed = move(packs, (double _Complex *)data + row * side + column, packed, sizeof(double _Complex));
}

/* Finite elements: the unknowns of the nodes on an interface, of which each has one to three. */
static MPI_Datatype mesh_type(void)
{
    MPI_Datatype type;
    MPI_Type_indexed(n * n, lengths, chosen, MPI_DOUBLE, &type);
    return type;
}

INLINE void mesh(bool packs, char *data, char *packed)
{
    for (int node = 0, nodes = n * n; node < nodes; node++)
        for (int i = chosen[node], end = i + lengths[node]; i < end; i++)
            packed = move(packs, (double *)data + i, packed, sizeof(double));
}

/* Weather: a halo three cells wide, of four fields of 32 levels each. */
enum { FIELDS = 4, LEVELS = 32, HALO = 3 };

static MPI_Datatype weather_type(void)
{
    MPI_Datatype field, type;
    MPI_Aint offsets[FIELDS];
    MPI_Type_create_subarray(3, (int[]){n, LEVELS, n}, (int[]){HALO, LEVELS, n}, (int[]){0, 0, 0}, MPI_ORDER_FORTRAN,
                             MPI_FLOAT, &field);
    for (int i = 0; i < FIELDS; i++)
        offsets[i] = (MPI_Aint)sizeof(float) * i * (n * LEVELS * n + i);
    MPI_Type_create_hindexed_block(FIELDS, 1, offsets, field, &type);
    MPI_Type_free(&field);
    return type;
}

INLINE void weather(bool packs, char *data, char *packed)
{
    for (int i = 0, side = n; i < FIELDS; i++)
        for (int row = 0; row < LEVELS * side; row++)
            packed =
                move(packs, (float *)data + i * (side * LEVELS * side + i) + row * side, packed, sizeof(float[HALO]));
}

#define LAYOUTS(X) X(fluid) X(atoms) X(transpose) X(mesh) X(weather)
#define BY_HAND(name)                                   \
    static void name##_pack(char *data, char *packed)   \
    {                                                   \
        name(true, data, packed);                       \
    }                                                   \
    static void name##_unpack(char *data, char *packed) \
    {                                                   \
        name(false, data, packed);                      \
    }
LAYOUTS(BY_HAND)
#define ROW(name) {#name, name##_type, name##_pack, name##_unpack},
static const struct layout layouts[] = {LAYOUTS(ROW)};

struct trial {
    const struct layout *layout;
    MPI_Datatype type;
    char *data, *packed;
    int bytes;
};

/* Returns microseconds for one way. */
static double bounce(const struct trial *trial, bool by_hand, int messages)
{
    double start = MPI_Wtime();
    for (int i = 0; i < messages; i++) {
        bool sends = i % 2 == rank;
        if (sends && by_hand) {
            trial->layout->pack(trial->data, trial->packed);
            MPI_Send(trial->packed, trial->bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
        } else if (by_hand) {
            MPI_Recv(trial->packed, trial->bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            trial->layout->unpack(trial->data, trial->packed);
        } else if (sends) {
            MPI_Send(trial->data, 1, trial->type, !rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(trial->data, 1, trial->type, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return (MPI_Wtime() - start) / messages * 1e6;
}

static void check_agreement(const struct trial *trial)
{
    char *packed = malloc(trial->bytes);
    MPI_Pack(trial->data, 1, trial->type, packed, trial->bytes, &(int){0}, MPI_COMM_WORLD);
    trial->layout->pack(trial->data, trial->packed);
    if (memcmp(packed, trial->packed, trial->bytes) != 0) {
        fprintf(stderr, "%s: the loop and the datatype pack different bytes\n", trial->layout->name);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    free(packed);
}

static void measure(const struct layout *layout)
{
    struct trial trial = {layout, layout->describe()};
    MPI_Aint lb, extent;
    MPI_Type_commit(&trial.type);
    MPI_Type_size(trial.type, &trial.bytes);
    MPI_Type_get_true_extent(trial.type, &lb, &extent);
    trial.data = malloc(lb + extent);
    trial.packed = malloc(trial.bytes);
    for (MPI_Aint i = 0; i < lb + extent; i++)
        trial.data[i] = (char)(i % 251);
    check_agreement(&trial);

    /* In turns, so that both ways meet the same state of the machine. */
    double total[2] = {0};
    enum { TURNS = 10 };
    for (int turn = -2; turn < 2 * TURNS; turn++) {
        double cost = bounce(&trial, turn & 1, 2 * (10 + 10000000 / (trial.bytes + 5000)));
        total[turn & 1] += turn >= 0 ? cost / TURNS : 0;
    }
    if (rank == 0)
        printf("%-10s %9d bytes   datatype %8.2f us   by hand %8.2f us   %5.2fx\n", layout->name, trial.bytes, total[0],
               total[1], total[1] / total[0]);
    MPI_Type_free(&trial.type);
    free(trial.data);
    free(trial.packed);
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 64;
    if (ranks != 2 || n < HALO || n > 300) {
        fprintf(stderr, "usage: mpiexec -n 2 layouts [SCALE from %d to 300]\n", HALO);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    unsigned seed = 1;
    chosen = calloc(n * n, sizeof *chosen);
    lengths = calloc(n * n, sizeof *lengths);
    for (int i = 0; i < n * n; i++) {
        chosen[i] = i > 0 ? chosen[i - 1] + 4 + rand_r(&seed) % 4 : 0;
        lengths[i] = 1 + rand_r(&seed) % 3;
    }
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        measure(&layouts[i]);
    return MPI_Finalize();
}
