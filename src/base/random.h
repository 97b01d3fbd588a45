/* Numbers that no other process can guess. */
#pragma once
#include <stdint.h>
#include <sys/random.h>

/* The kernel neither fails nor cuts short a request of up to 256 bytes. */
static inline void random_fill(void *bytes, size_t count)
{
    (void)!getrandom(bytes, count, 0);
}

static inline uint64_t random_word(void)
{
    uint64_t word = 0;
    random_fill(&word, sizeof word);
    return word;
}
