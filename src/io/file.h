/* An open file. */
#pragma once
#include "io/hints.h"
#include "io/storage.h"
#include "io/view.h"
#include "io/worker.h"
#include "object/comm.h"

struct file {
    struct scope scope;
    struct comm *comm; /* private to the file */
    struct storage storage;
    int amode;
    bool is_atomic;
    bool is_closed; /* the handle outlives a close that reported an error */
    struct file_hints hints;
    struct info *memory_kinds; /* the hints about them that the file was opened with */

    /* These, and the hints and the atomicity, change only while no access is under way. */
    struct type *etype, *filetype;
    const struct datarep *datarep;
    int64_t etype_bytes; /* in the file */
    struct view view;
    bool has_gaps;      /* in the view of any rank */
    struct view *views; /* on an aggregator, every rank's, once they have been shared */
    bool has_shared_views;

    int64_t pointer;            /* in etypes, like the shared one */
    struct win *pointer_window; /* rank 0 has the shared pointer; NULL if it is the only rank */
    int64_t lone_shared_pointer;

    /* A collective may wait long for other ranks, and must not hold up independent accesses meanwhile. */
    struct worker independent_worker, collective_worker;
    struct request *split; /* the split collective that has begun */
    int unconverted_reads; /* that have left their worker, and wait for the user's conversion function */
};

/* Waits until the nonblocking accesses that were started have been carried out. */
void file_settle(struct file *file);

/* Returns an error, explained, for a handle that has outlived its closing. */
int file_check_open(const struct file *file);

/* Each returns an error, explained, unless the file was opened for that. */
int file_check_writable(const struct file *file);
int file_check_seekable(const struct file *file);

/* Sets the view of a file that was just opened, and drops that of one that is done with. */
void file_init_view(struct file *file);
void file_clear_view(struct file *file);
