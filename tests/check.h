/* What the C tests share. */
#pragma once
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static int rank __attribute__((unused)), ranks __attribute__((unused));

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, ""))
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)
/* The call must return that class, with `words` in its message. */
#define CHECK_ERROR(call, error_class, words) check_error(__FILE__, __LINE__, #call, call, error_class, words)

static inline _Noreturn void check_failed(const char *file, int line, const char *what, const char *detail)
{
    fprintf(stderr, "%s:%d: rank %d: failed: %s %s\n", file, line, rank, what, detail);
    _exit(EXIT_FAILURE);
}

static inline void check_equal(const char *file, int line, const char *what, long long actual, long long expected)
{
    char detail[80];
    if (actual == expected)
        return;
    snprintf(detail, sizeof detail, "is %lld, not %lld", actual, expected);
    check_failed(file, line, what, detail);
}

static inline void check_error(const char *file, int line, const char *what, int code, int expected, const char *words)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    int length, actual = -1;
    MPI_Error_class(code, &actual);
    MPI_Error_string(code, message, &length);
    if (actual != expected || !strstr(message, words))
        check_failed(file, line, what, message);
}

/* Runs each test between barriers. */
#define TEST_MAIN_AT(thread_level, ...)                       \
    int main(void)                                            \
    {                                                         \
        void (*const tests[])(void) = {__VA_ARGS__};          \
        int provided;                                         \
        MPI_Init_thread(NULL, NULL, thread_level, &provided); \
        MPI_Comm_rank(WORLD, &rank);                          \
        MPI_Comm_size(WORLD, &ranks);                         \
        for (int i = 0; i < LENGTH(tests); i++) {             \
            tests[i]();                                       \
            CHECK_EQUAL(MPI_Barrier(WORLD), MPI_SUCCESS);     \
        }                                                     \
        return MPI_Finalize();                                \
    }
#define TEST_MAIN(...) TEST_MAIN_AT(MPI_THREAD_SINGLE, __VA_ARGS__)

/* Seeded, so that ranks with one seed draw alike. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (bits ^ bits >> 31) % limit;
}

static inline unsigned char pattern_byte(size_t at, int seed)
{
    return (unsigned char)(at + (at >> 8) * 7 + (at >> 16) * 13 + (size_t)seed * 31);
}

static inline unsigned char *patterned(size_t bytes, int seed)
{
    unsigned char *data = malloc(bytes + 1);
    CHECK(data);
    for (size_t at = 0; at < bytes; at++)
        data[at] = pattern_byte(at, seed);
    return data;
}

static inline bool has_pattern(const unsigned char *data, size_t bytes, int seed)
{
    for (size_t at = 0; at < bytes; at++)
        if (data[at] != pattern_byte(at, seed))
            return false;
    return true;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}
