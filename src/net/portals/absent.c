/* Takes the rail's place in a build without portals4.h. */
#include "base/say.h"
#include "net/portals/portals.h"

static bool open_rail(struct card *own)
{
    (void)own;
    return explain("this Ferry was built without portals4.h");
}

static void close_rail(void)
{
}

const struct rail portals_rail = {.name = "portals", .open = open_rail, .close = close_rail};
