#include "shm/shuttle.h"

enum { MISSES_BEFORE_MAKING = 64 };

void shuttle_note_miss(struct channel *channel, enum fragment_class class)
{
    static int64_t used_space;
    if (likely(++channel->shuttles[class].misses != MISSES_BEFORE_MAKING) || !channel->may_shuttle)
        return;
    for (int i = 0; i < SHUTTLES_PER_END && used_space + fragment_size(class) <= SHUTTLE_SPACE; i++) {
        shuttle_keep(&channel->shuttles[class], area_shuttles(own_area) + used_space, true);
        used_space += fragment_size(class);
    }
}
