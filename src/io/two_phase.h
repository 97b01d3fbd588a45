/* Collective access in two phases. The file is cut into windows, which are dealt in turn to the aggregators. In each
 * round an aggregator reads or writes one window whole, and trades its pieces with the ranks whose they are.
 *
 * Aggregators hold a copy of every rank's view, so both ends work out what a message holds, and only data is sent. */
#pragma once
#include "io/access.h"

/* One rank's part in a collective access. */
struct share {
    struct span positions, hull;
    int32_t has_small_pieces;
    int32_t is_unfit; /* it has failed, or its view overlaps itself */
};

/* Collective. The positions of each share are ordered, and some are not empty. The caller makes the ranks agree on
 * the outcome. */
int two_phase(struct access *access, const struct share *shares);

/* Collective: gives the aggregators the views, unless they have them. All ranks get the same outcome. */
int two_phase_share_views(struct file *file, bool is_nonblocking);
void two_phase_forget_views(struct file *file);

/* Aggregators are spread evenly over the ranks, and so over the hosts. */
static inline int aggregator_rank(const struct file *file, int index)
{
    return (int)((int64_t)index * file->comm->local->size / file->hints.aggregators);
}

/* Returns -1 on a rank that is no aggregator. */
static inline int own_aggregator_index(const struct file *file)
{
    int size = file->comm->local->size;
    int index = (int)(((int64_t)file->comm->rank * file->hints.aggregators + size - 1) / size);
    return aggregator_rank(file, index) == file->comm->rank ? index : -1;
}
