/* CRC32C, without its final inversion. */
#pragma once
#include "net/libraries.h"

#define EMPTY_CHECKSUM UINT32_MAX

enum { SHORTEST_LONG_SUM = 1024 };

uint32_t checksum_continue_long(uint32_t so_far, const void *bytes, int64_t count);

static inline uint32_t checksum_continue(uint32_t so_far, const void *bytes, int64_t count)
{
    if (count >= SHORTEST_LONG_SUM)
        return checksum_continue_long(so_far, bytes, count);
    return count > 0 ? libraries.crc32c((unsigned char *)bytes, (int)count, so_far) : so_far;
}

static inline uint32_t checksum(const void *bytes, int64_t count)
{
    return checksum_continue(EMPTY_CHECKSUM, bytes, count);
}
