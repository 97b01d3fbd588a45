#include "shm/fill.h"

#include "base/clock.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { TIMING_PERIOD = 16, TRIAL_PERIOD = 128 };

static void stream(char *fragment, const char *from, int64_t bytes)
{
    int64_t lines = bytes / CACHE_LINE * CACHE_LINE;
    for (int64_t at = 0; at < lines; at += CACHE_LINE)
        for (int part = 0; part < CACHE_LINE; part += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(fragment + at + part), _mm_loadu_si128((const __m128i *)(from + at + part)));
    memcpy(fragment + lines, from + lines, bytes - lines);
    _mm_sfence();
}

static void fill(bool streams, char *fragment, struct cursor *data, int64_t bytes)
{
    if (!streams) {
        cursor_pack(data, fragment, bytes);
    } else if (!data->type) {
        stream(fragment, cursor_address(data), bytes);
        data->position += bytes;
    } else {
        _Alignas(CACHE_LINE) char staging[8 * KIB];
        for (int64_t done = 0, piece; done < bytes; done += piece) {
            piece = min64(bytes - done, sizeof staging);
            cursor_pack(data, staging, piece);
            stream(fragment + done, staging, piece);
        }
    }
}

void fill_fragment(struct copy_costs *costs, char *fragment, struct cursor *data, int64_t bytes)
{
    /* Streaming also sends the reader to memory, so it has to win clearly. */
    bool streams = costs->nanoseconds[true] * 1.25F < costs->nanoseconds[false];
    uint32_t turn = costs->fills++;
    if (turn % TIMING_PERIOD != 0) {
        fill(streams, fragment, data, bytes);
        return;
    }
    streams ^= turn % TRIAL_PERIOD == 0;
    int64_t start = clock_now();
    fill(streams, fragment, data, bytes);
    float sample = (float)(clock_now() - start) * KIB / (float)bytes, *cost = &costs->nanoseconds[streams];
    /* Page faults and interrupts only ever add time, so a fall is believed at once and a rise slowly. */
    *cost = *cost == 0 || sample < *cost ? sample : sample < *cost * 1.5F ? (*cost + sample) / 2 : *cost * 1.3F;
}
#else
void fill_fragment(struct copy_costs *costs, char *fragment, struct cursor *data, int64_t bytes)
{
    (void)costs;
    cursor_pack(data, fragment, bytes);
}
#endif
