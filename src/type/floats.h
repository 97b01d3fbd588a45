/* IEEE binary16 and binary128, which are Fortran's REAL*2 and REAL*16. */
#pragma once

#if defined(__clang__) || defined(__aarch64__)
typedef __fp16 half_float;
#else
typedef _Float16 half_float;
#endif

#ifdef __x86_64__
typedef __float128 quad_float;
#else
typedef long double quad_float;
#endif
