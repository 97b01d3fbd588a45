/* A binomial tree in which every subtree is a range of ranks, wherever the root is. Data in rank order thus needs no
 * rotation, and reductions keep their order. */
#pragma once
#include "coll/schedule.h"

struct subtree {
    int first, end; /* its own root is `first`, unless it is the whole tree */
};

struct tree {
    int parent; /* -1 at the root */
    struct subtree own;
    int child_count;
    struct subtree children[32]; /* the largest first */
};

void tree_find(struct tree *tree, const struct team *team, int root);

/* These move parts between the root and their ranks. Each rank's partition has room for its own subtree. */
void add_tree_scatter(struct schedule *schedule, const struct tree *tree, const struct partition *parts);
void add_tree_gather(struct schedule *schedule, const struct tree *tree, const struct partition *parts);
