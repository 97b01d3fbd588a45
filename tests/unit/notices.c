/* A rank is interrupted in the middle of posting, while the others go on. */
// run: 0
// uses: internals
#include "check.h"
#include "shm/notice.h"

enum { SLOW = 1, QUICK = 2 };

int main(void)
{
    static struct notices notices;
    /* Collectives of other kinds take numbers too, and the count wraps. */
    for (uint32_t round = 0, number = 1, step = 0x50000001; round < 16; round += 2, number += 2 * step) {
        CHECK(!notice_find_or_ask(&notices, number, SLOW));
        store_release(&notices.latest[0].number, number);
        CHECK(notice_find_or_ask(&notices, number, QUICK) == &notices.latest[0]);
        CHECK(!notice_find_or_ask(&notices, number + step, QUICK));
        CHECK_EQUAL(notice_post(&notices, &notices.latest[0], number), 1 << SLOW);
        CHECK_EQUAL(notice_post(&notices, &notices.latest[1], number + step), 1 << QUICK);
    }
    return 0;
}
