#include "coll/tree.h"

void tree_find(struct tree *tree, const struct team *team, int root)
{
    struct subtree range = tree->own = (struct subtree){0, team->size};
    tree->parent = -1;
    tree->child_count = 0;
    while (range.end - range.first > 1) {
        int middle = range.first + (range.end - range.first + 1) / 2;
        struct subtree lower = {range.first, middle}, upper = {middle, range.end};
        struct subtree handed_over = root < middle ? upper : lower;
        range = team->rank < middle ? lower : upper;
        if (team->rank == root) {
            tree->children[tree->child_count++] = handed_over;
        } else if (range.first == handed_over.first) {
            tree->parent = root;
            tree->own = range;
            root = range.first;
        }
    }
}

void add_tree_scatter(struct schedule *schedule, const struct tree *tree, const struct partition *parts)
{
    if (tree->parent >= 0) {
        schedule_receive(schedule, parts_at(parts, tree->own.first, tree->own.end), tree->parent);
        schedule_fence(schedule);
    }
    for (const struct subtree *child = tree->children; child < tree->children + tree->child_count; child++)
        schedule_send(schedule, parts_at(parts, child->first, child->end), child->first);
    schedule_fence(schedule);
}

void add_tree_gather(struct schedule *schedule, const struct tree *tree, const struct partition *parts)
{
    for (const struct subtree *child = tree->children + tree->child_count; child-- > tree->children;)
        schedule_receive(schedule, parts_at(parts, child->first, child->end), child->first);
    schedule_fence(schedule);
    if (tree->parent >= 0) {
        schedule_send(schedule, parts_at(parts, tree->own.first, tree->own.end), tree->parent);
        schedule_fence(schedule);
    }
}
