/* The libfabric rail. */
#pragma once
#include "net/rail.h"

INTERNAL const struct rail ofi_rail;

/* Whether this host has a device that makes libfabric worth loading. */
bool ofi_has_hardware(void);
