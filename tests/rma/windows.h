/* Runs a test on each kind of window. */
#pragma once
#include "check.h"

enum memory_kind { USER_MEMORY, ALLOC_MEM, ALLOCATED, SHARED, MIXED, DYNAMIC, DYNAMIC_MIXED, KIND_LIMIT };

struct window {
    MPI_Win win;
    char *memory;     /* zeroed */
    MPI_Aint *starts; /* each rank's first byte, as a displacement */
    bool is_from_malloc, is_from_mpi;
};

static inline bool ranks_share_a_host(void)
{
    MPI_Comm host;
    int size;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size);
    MPI_Comm_free(&host);
    return size == ranks;
}

static inline struct window window_open(enum memory_kind kind, MPI_Aint bytes)
{
    struct window window = {.starts = calloc(ranks, sizeof(MPI_Aint))};
    bool is_mixed = kind == MIXED || kind == DYNAMIC_MIXED;
    window.is_from_malloc = kind == USER_MEMORY || kind == DYNAMIC || (is_mixed && rank % 2 == 0);
    window.is_from_mpi = kind == ALLOC_MEM || (is_mixed && rank % 2 == 1);
    if (window.is_from_malloc)
        window.memory = malloc(bytes);
    if (window.is_from_mpi)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &window.memory);
    if (kind == SHARED && ranks_share_a_host()) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &window.memory, &window.win);
    } else if (kind == ALLOCATED || kind == SHARED) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &window.memory, &window.win);
    } else if (kind >= DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
        MPI_Get_address(window.memory, &window.starts[rank]);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, window.starts, 1, MPI_AINT, WORLD);
    } else {
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, WORLD, &window.win);
    }
    memset(window.memory, 0, bytes);
    MPI_Barrier(WORLD);
    return window;
}

static inline void window_close(struct window *window)
{
    MPI_Win_free(&window->win);
    CHECK(window->win == MPI_WIN_NULL);
    if (window->is_from_malloc)
        free(window->memory);
    else if (window->is_from_mpi)
        MPI_Free_mem(window->memory);
    free(window->starts);
}

static inline void on_every_kind(void (*test)(const struct window *window), MPI_Aint bytes)
{
    for (int kind = 0; kind < KIND_LIMIT; kind++) {
        struct window window = window_open(kind, bytes);
        test(&window);
        window_close(&window);
    }
}

static inline int next_rank(void)
{
    return (rank + 1) % ranks;
}

static inline int previous_rank(void)
{
    return (rank + ranks - 1) % ranks;
}

static inline MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}
