// uses: internals
// run: 0
/* Hosts with different processors must agree on every sum, however the bytes were cut on the way. */
#include "net/checksum.h"

#include "check.h"

static unsigned char bytes[40000];

static uint32_t sum_by_bits(const unsigned char *next, int64_t count)
{
    uint32_t sum = EMPTY_CHECKSUM;
    for (int64_t bit = 0; bit < 8 * count; bit++)
        sum = sum >> 1 ^ ((sum ^ next[bit / 8] >> bit % 8) & 1 ? 0x82f63b78 : 0);
    return sum;
}

int main(void)
{
    uint64_t seed = 1;
    CHECK(libraries_load());
    CHECK(~checksum("123456789", 9) == 0xe3069283);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = random_below(&seed, 256);
    for (int round = 0; round < 600; round++) {
        const unsigned char *start = bytes + random_below(&seed, 200);
        int64_t count = round < 300 ? SHORTEST_LONG_SUM - 10 + round : (int64_t)random_below(&seed, sizeof bytes - 200);
        int64_t cut = (int64_t)random_below(&seed, count + 1);
        uint32_t expected = sum_by_bits(start, count);
        CHECK(checksum(start, count) == expected);
        CHECK(checksum_continue(checksum(start, cut), start + cut, count - cut) == expected);
    }
    return 0;
}
