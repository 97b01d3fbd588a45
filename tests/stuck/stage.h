/* What the scenes share. */
#pragma once
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

/* Longer than it takes to find a real deadlock. */
enum { PAUSE = 3, LARGE = 1 << 20 };

static char data[LARGE];
static int next, previous;

static void receive(int source, int tag)
{
    MPI_Recv(data, LARGE, MPI_BYTE, source, tag, WORLD, MPI_STATUS_IGNORE); /* The report names this line. */
}

static void send(int dest, int tag, int bytes)
{
    MPI_Send(data, bytes, MPI_BYTE, dest, tag, WORLD);
}
