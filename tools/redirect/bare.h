/* The little that the audit module needs of a C library. It links none: it would get a second copy of libc, which
 * slows every start, and hides the program's own copy from valgrind. */
#pragma once
#include "base/compiler.h"

#include <linux/limits.h>
#include <sys/syscall.h>

/* Returns a negative errno value on failure. */
static inline long bare_call(long number, intptr_t a, intptr_t b, intptr_t c, intptr_t d)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}

/* Returns what follows `prefix` in `text`, or NULL. */
static inline const char *bare_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++)
        if (*text++ != *prefix)
            return NULL;
    return text;
}

static inline const char *bare_file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        name = *path == '/' ? path + 1 : name;
    return name;
}

/* A string that is built up, and cut short if it does not fit. */
struct bare_text {
    size_t length;
    char bytes[PATH_MAX];
};

static inline void bare_add(struct bare_text *text, const char *more)
{
    while (*more && text->length < sizeof text->bytes - 1)
        text->bytes[text->length++] = *more++;
    text->bytes[text->length] = '\0';
}

static inline void bare_add_number(struct bare_text *text, size_t number)
{
    size_t power = 1;
    while (number / power >= 10)
        power *= 10;
    for (; power > 0; power /= 10)
        bare_add(text, (char[]){(char)('0' + number / power % 10), '\0'});
}
