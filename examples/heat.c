/* heat [PICTURE.ppm [CELLS [STEPS]]]
 *
 * Heat spreads over a square plate from a hot patch on its top edge and a warm disc inside. Each rank owns a band of
 * rows, and swaps the rows at its borders with its neighbours before every Jacobi step. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct band {
    int cells, first_row, rows;
    int above, below;
    double *now, *next; /* rows + 2 rows each: one more above and below, for the neighbours' */
};

static int first_row_of(int rank, int ranks, int cells)
{
    return (int)((long)cells * rank / ranks);
}

static double *row(const struct band *band, double *grid, int index)
{
    return grid + (size_t)(index + 1) * band->cells;
}

static void hold_sources(const struct band *band)
{
    int n = band->cells, radius = n / 10;
    for (int x = n / 4; band->first_row == 0 && x < 3 * n / 4; x++)
        row(band, band->now, -1)[x] = 1;
    for (int y = 0; y < band->rows; y++) {
        int distance = abs(band->first_row + y - 2 * n / 3);
        int reach = distance < radius ? (int)sqrt(radius * radius - distance * distance) : 0;
        for (int x = n / 3 - reach; x < n / 3 + reach; x++)
            row(band, band->now, y)[x] = 0.7;
    }
}

static void swap_halos(const struct band *band)
{
    MPI_Request requests[4];
    int n = band->cells;
    MPI_Irecv(row(band, band->now, -1), n, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(row(band, band->now, band->rows), n, MPI_DOUBLE, band->below, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(row(band, band->now, 0), n, MPI_DOUBLE, band->above, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(row(band, band->now, band->rows - 1), n, MPI_DOUBLE, band->below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void step(struct band *band)
{
    swap_halos(band);
    for (int y = 0; y < band->rows; y++) {
        const double *up = row(band, band->now, y - 1), *here = up + band->cells, *down = here + band->cells;
        double *result = row(band, band->next, y);
        for (int x = 1; x < band->cells - 1; x++)
            result[x] = (up[x] + down[x] + here[x - 1] + here[x + 1]) / 4;
    }
    double *old = band->now;
    band->now = band->next;
    band->next = old;
    hold_sources(band);
}

/* The largest change in the last step. */
static double residual(const struct band *band)
{
    double largest = 0;
    for (size_t i = 0; i < (size_t)band->rows * band->cells; i++)
        largest = fmax(largest, fabs(row(band, band->now, 0)[i] - row(band, band->next, 0)[i]));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest;
}

static int write_picture(const char *path, const double *plate, int cells)
{
    FILE *file = fopen(path, "wb");
    if (file)
        fprintf(file, "P6 %d %d 255\n", cells, cells);
    for (size_t i = 0; file && i < (size_t)cells * cells; i++)
        for (int color = 0; color < 3; color++)
            fputc((int)(255 * fmin(fmax(3 * plate[i] - color, 0), 1)), file);
    if (!file || fclose(file) != 0) {
        perror(path);
        return EXIT_FAILURE;
    }
    printf("wrote %s\n", path);
    return EXIT_SUCCESS;
}

static int gather_and_draw(const struct band *band, int rank, int ranks, const char *path)
{
    int n = band->cells, *counts = malloc(ranks * sizeof(int)), *offsets = malloc(ranks * sizeof(int));
    double *plate = rank == 0 ? malloc(sizeof(double) * n * n) : NULL;
    for (int r = 0; r < ranks; r++) {
        offsets[r] = first_row_of(r, ranks, n) * n;
        counts[r] = first_row_of(r + 1, ranks, n) * n - offsets[r];
    }
    MPI_Gatherv(row(band, band->now, 0), band->rows * n, MPI_DOUBLE, plate, counts, offsets, MPI_DOUBLE, 0,
                MPI_COMM_WORLD);
    int status = rank == 0 ? write_picture(path, plate, n) : EXIT_SUCCESS;
    free(plate);
    free(offsets);
    free(counts);
    return status;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int cells = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 256,
        steps = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 20000;
    if (cells < ranks || cells > 30000 || steps < 1) {
        fprintf(stderr, "heat: CELLS must be from %d to 30000, and STEPS at least 1\n", ranks);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    struct band band = {.cells = cells, .first_row = first_row_of(rank, ranks, cells)};
    band.rows = first_row_of(rank + 1, ranks, cells) - band.first_row;
    band.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    band.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    band.now = calloc((size_t)(band.rows + 2) * cells, sizeof(double));
    band.next = calloc((size_t)(band.rows + 2) * cells, sizeof(double));
    hold_sources(&band);

    double start = MPI_Wtime();
    for (int done = 1; done <= steps; done++) {
        step(&band);
        double change = done % 4000 == 0 || done == steps ? residual(&band) : -1;
        if (rank == 0 && change >= 0)
            printf("step %6d: residual %.6e\n", done, change);
    }
    if (rank == 0)
        printf("%d x %d cells on %d ranks took %.3f s\n", cells, cells, ranks, MPI_Wtime() - start);
    int status = argc > 1 ? gather_and_draw(&band, rank, ranks, argv[1]) : EXIT_SUCCESS;
    free(band.now);
    free(band.next);
    MPI_Finalize();
    return status;
}
