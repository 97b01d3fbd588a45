#include "net/portals/interface.h"

#include "base/say.h"
#include "net/libraries.h"

enum { EVENTS = 4096 };

struct portals ptl;
struct portals_address portals_own_address;
static bool is_started, has_interface;

static bool check(int result, const char *call)
{
    return result == PTL_OK || explain("%s failed with code %d", call, result);
}

static bool load(void)
{
#define FIND(name) libraries_find(&ptl.name, "libportals.so.4", "Ptl" #name) &&
    return PORTALS_FUNCTIONS(FIND) true;
#undef FIND
}

static bool start(void)
{
    struct portals_address *own = &portals_own_address;
    is_started = load() && check(ptl.Init(), "PtlInit");
    has_interface = is_started && check(ptl.NIInit(PTL_IFACE_DEFAULT, PTL_NI_MATCHING | PTL_NI_PHYSICAL, PTL_PID_ANY,
                                                   NULL, &ptl.limits, &ptl.interface),
                                        "PtlNIInit");
    return has_interface && check(ptl.GetPhysId(ptl.interface, &own->process), "PtlGetPhysId") &&
           check(ptl.EQAlloc(ptl.interface, EVENTS, &ptl.events), "PtlEQAlloc") &&
           check(ptl.PTAlloc(ptl.interface, 0, ptl.events, PTL_PT_ANY, &own->for_puts), "PtlPTAlloc") &&
           check(ptl.PTAlloc(ptl.interface, 0, PTL_EQ_NONE, PTL_PT_ANY, &own->for_gets), "PtlPTAlloc");
}

bool interface_open(void)
{
    fabric_shield_signals();
    bool is_open = start();
    fabric_restore_signals();
    return is_open;
}

/* This releases all that belongs to the interface. */
void interface_close(void)
{
    if (has_interface)
        ptl.NIFini(ptl.interface);
    if (is_started)
        ptl.Fini();
    is_started = has_interface = false;
}

bool interface_bind(ptl_iovec_t *space, ptl_handle_md_t *descriptor)
{
    ptl_md_t description = {
        .start = space, .length = 1, .options = PTL_IOVEC, .eq_handle = ptl.events, .ct_handle = PTL_CT_NONE};
    return check(ptl.MDBind(ptl.interface, &description, descriptor), "PtlMDBind");
}
