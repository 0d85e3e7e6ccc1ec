/* base/portable.h: what lets one header serve both the C and the CUDA compiler. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define GM_INLINE static __host__ __device__ __forceinline__
#else
#define GM_INLINE static inline __attribute__((always_inline, unused))
#endif

#define GM_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GM_UNROLL(count) GM_PRAGMA(unroll count)
#elif defined(__CUDACC__)
#define GM_UNROLL(count)
#else
#define GM_UNROLL(count) GM_PRAGMA(GCC unroll count)
#endif

#ifdef __cplusplus
#define GM_BEGIN_C extern "C" {
#define GM_END_C }
#else
#define GM_BEGIN_C
#define GM_END_C
#endif

#define GM_UNUSED __attribute__((unused))
#define GM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define GM_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GM_MAX(a, b) ((a) > (b) ? (a) : (b))

__extension__ typedef __int128 gm_i128;
__extension__ typedef unsigned __int128 gm_u128;

GM_INLINE uint64_t gm_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

GM_INLINE double gm_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* "No value". Processors disagree on the bits of a computed NaN, so answers carry only this one. */
GM_INLINE double gm_null(void)
{
    return gm_double_of(0x7ff8000000000000U);
}

GM_INLINE bool gm_is_null(double value)
{
    return value != value;
}

/* Sets a flag that other threads of the same operation may be setting too. */
GM_INLINE void gm_raise_flag(uint8_t *flag)
{
#ifdef __CUDACC__
    *flag = 1;
#else
    /* A store alone would take the cache line from the other cores each time. */
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

/* Raises a word that other threads of the same operation may be raising too. */
GM_INLINE void gm_raise_word(uint64_t *word, uint64_t value)
{
#if defined(__CUDA_ARCH__)
    if (value > *word)
        atomicMax((unsigned long long *)word, value);
#else
    uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (value > seen &&
           !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
}

/* What such a word has held at some time. */
GM_INLINE uint64_t gm_peek_word(const uint64_t *word)
{
#if defined(__CUDA_ARCH__)
    return *word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

/* Sets bits of a word that other threads of the same operation may be setting too. */
GM_INLINE void gm_raise_bits(uint64_t *word, uint64_t bits)
{
#if defined(__CUDA_ARCH__)
    if (bits & ~*word)
        atomicOr((unsigned long long *)word, bits);
#else
    if (bits & ~__atomic_load_n(word, __ATOMIC_RELAXED))
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

/* Adds to a counter that other threads share, and returns what it held before. */
GM_INLINE uint32_t gm_count_up(uint32_t *counter, uint32_t more)
{
#if defined(__CUDA_ARCH__)
    return atomicAdd(counter, more);
#else
    return __atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
#endif
}

GM_INLINE size_t gm_divide_up(size_t count, size_t size)
{
    return (count + size - 1) / size;
}
