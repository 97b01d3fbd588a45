/* The Portals 4 rail. */
#pragma once
#include "net/rail.h"

INTERNAL const struct rail portals_rail;
