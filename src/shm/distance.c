#include "shm/distance.h"

#include "base/clock.h"

#ifdef __x86_64__
#include <immintrin.h>

enum {
    DISTANT_NANOSECONDS = 100, /* a miss takes 25 to 70 within a shared cache, and 130 or more beyond it */
    MOST_VOTES = 2,
    RECORDS_BETWEEN_MEASUREMENTS = 16,
    /* A fence and a trip to memory cost as much as fetching this many bytes' lines from a distant core. */
    DISTANT_INLINE_LIMIT = 2560,
};

static void vote(struct channel *channel, bool seems_distant)
{
    channel->distance_votes =
        (int8_t)clamp64(channel->distance_votes + (seems_distant ? 1 : -1), -MOST_VOTES, MOST_VOTES);
    channel->writer.is_distant = channel->distance_votes > 0;
    channel->inline_limit = min64(ring_largest_payload(channel->writer.mask + 1),
                                  channel->writer.is_distant ? DISTANT_INLINE_LIMIT : INT32_MAX);
}

uint64_t distance_reload_credits(struct channel *channel)
{
    /* Measuring costs a fence. */
    if (channel->writer.next - channel->measured_at < RECORDS_BETWEEN_MEASUREMENTS)
        return ring_reload_credits(&channel->writer);
    uint64_t limit = channel->writer.limit;
    _mm_mfence(); /* The miss would queue behind those of earlier stores. */
    int64_t before = clock_now(), start = clock_now();
    _mm_lfence();
    uint64_t consumed = ring_reload_credits(&channel->writer);
    _mm_lfence();
    /* An unchanged line was still in this core's cache. */
    if (channel->writer.limit != limit) {
        vote(channel, clock_now() - start - (start - before) > DISTANT_NANOSECONDS);
        channel->measured_at = channel->writer.next;
    }
    return consumed;
}

__attribute__((target("avx"))) static void stream_wide(char *to, const char *from, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + at), _mm256_loadu_si256((const __m256i *)(from + at)));
}

static void stream(char *to, const char *from, int64_t bytes)
{
    int64_t whole_lines = __builtin_cpu_supports("avx") ? bytes / CACHE_LINE * CACHE_LINE : 0;
    if (whole_lines > 0)
        stream_wide(to, from, whole_lines);
    memcpy(to + whole_lines, from + whole_lines, bytes - whole_lines);
}

void pack_past_caches(struct cursor *data, char *to, int64_t bytes)
{
    _Alignas(CACHE_LINE) char staging[8 * KIB];
    for (int64_t done = 0, piece; data->type && done < bytes; done += piece) {
        piece = min64(bytes - done, sizeof staging);
        cursor_pack(data, staging, piece);
        stream(to + done, staging, piece);
    }
    if (!data->type) {
        stream(to, cursor_address(data), bytes);
        data->position += bytes;
    }
    /* Streaming stores are not ordered before the record's mark without this. */
    _mm_sfence();
}

void copy_past_caches(char *to, const char *from, int64_t bytes)
{
    int64_t head = min64((int64_t)(-(uintptr_t)to % CACHE_LINE), bytes);
    memcpy(to, from, head);
    stream(to + head, from + head, bytes - head);
    _mm_sfence();
}
#else
uint64_t distance_reload_credits(struct channel *channel)
{
    return ring_reload_credits(&channel->writer);
}

void pack_past_caches(struct cursor *data, char *to, int64_t bytes)
{
    cursor_pack(data, to, bytes);
}

void copy_past_caches(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, bytes);
}
#endif
