/* A core has two units that can sum: its CRC instruction and its carry-less multiplier. Without AVX-512 they are about
 * as fast as each other, and ISA-L uses only one. The loop here gives them a line each, in turn. */
#include "net/checksum.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

enum { PAIR_OF_LINES = 2 * CACHE_LINE, BYTES_AHEAD = 3072 };

/* x^(1024+31) and x^(1024-33) modulo the polynomial, reflected. They carry the two halves of 16 bytes a pair further.
 */
#define LOW_FACTOR 0x6992cea2
#define HIGH_FACTOR 0x0d3b6092

#define BOTH_UNITS __attribute__((target("avx2,pclmul,vpclmulqdq")))

BOTH_UNITS ALWAYS_INLINE __m256i fold(__m256i earlier, const unsigned char *bytes)
{
    const __m256i factors = _mm256_set_epi64x(HIGH_FACTOR, LOW_FACTOR, HIGH_FACTOR, LOW_FACTOR);
    return _mm256_clmulepi64_epi128(earlier, factors, 0x00) ^ _mm256_clmulepi64_epi128(earlier, factors, 0x11) ^
           _mm256_loadu_si256((const __m256i *)bytes);
}

/* Bytes may be replaced by zeros if their sum is added to the four that follow. So the first line of a pair goes into
 * the second, and that into the second of the next pair, until one line stands for all. */
BOTH_UNITS static uint32_t sum_pairs(uint32_t so_far, const unsigned char *bytes, int64_t pairs)
{
    __m256i front = {0}, back = {0};
    for (uint64_t sum = so_far; pairs > 0; pairs--, bytes += PAIR_OF_LINES, sum = 0) {
        __builtin_prefetch(bytes + BYTES_AHEAD);
        __builtin_prefetch(bytes + BYTES_AHEAD + CACHE_LINE);
        _Pragma("GCC unroll 8") for (int at = 0; at < CACHE_LINE; at += sizeof(uint64_t))
        {
            uint64_t word;
            memcpy(&word, bytes + at, sizeof word);
            sum = _mm_crc32_u64(sum, word);
        }
        front = fold(front, bytes + CACHE_LINE) ^ _mm256_zextsi128_si256(_mm_cvtsi32_si128((int)sum));
        back = fold(back, bytes + CACHE_LINE + sizeof front);
    }
    __m256i line[] = {front, back};
    return libraries.crc32c((unsigned char *)line, sizeof line, 0);
}
#endif

uint32_t checksum_continue_long(uint32_t so_far, const void *bytes, int64_t count)
{
    int64_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("avx2") && !__builtin_cpu_supports("avx512f")) {
        so_far = sum_pairs(so_far, bytes, count / PAIR_OF_LINES);
        done = count - count % PAIR_OF_LINES;
    }
#endif
    return done < count ? libraries.crc32c((unsigned char *)bytes + done, (int)(count - done), so_far) : so_far;
}
