#include "type/pacing.h"

#include "base/clock.h"
#include "base/compiler.h"

/* The period is odd, so that the trials fall on each of a message's pieces in turn. */
enum { TRIAL_PERIOD = 31, SHORTEST_TRIAL = 2048, MOST_GAIN = 300, SMOOTHING = 8 };

static int64_t time_after_stores(void)
{
    atomic_thread_fence(memory_order_seq_cst);
    return clock_now();
}

void pacing_run(struct pacing *pacing, pacing_subject *subject, void *context, int64_t bytes)
{
    bool is_long = bytes >= SHORTEST_TRIAL;
    uint32_t call = load_relaxed(&pacing->calls) + is_long;
    store_relaxed(&pacing->calls, call);
    if (!is_long || call % TRIAL_PERIOD != 0) {
        subject(context, load_relaxed(&pacing->gain) > 0, 0, bytes);
        return;
    }
    /* The first half also waits for the first lines, so the two ways take turns at it. */
    bool paces_first = call / TRIAL_PERIOD % 2;
    int64_t half = bytes / 2 / CACHE_LINE * CACHE_LINE, start = time_after_stores();
    subject(context, paces_first, 0, half);
    int64_t middle = time_after_stores();
    subject(context, !paces_first, half, bytes - half);
    int64_t end = time_after_stores();
    int64_t first_gain = ((end - middle) - (middle - start)) * 2000 / max64(end - start, 1);
    int64_t gain = clamp64(paces_first ? first_gain : -first_gain, -MOST_GAIN, MOST_GAIN);
    int32_t smoothed = load_relaxed(&pacing->gain);
    store_relaxed(&pacing->gain, (int32_t)(smoothed + (gain - smoothed) / SMOOTHING));
}
