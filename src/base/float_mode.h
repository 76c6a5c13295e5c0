/* The floating-point modes that the library works in. Both round to nearest and never trap. The
 * usual one is IEEE's. Convolutions and matmuls flush subnormals to zero, since trained weights
 * hold them and they can slow a multiplication down a hundredfold. */
#ifndef ULNA_BASE_FLOAT_MODE_H
#define ULNA_BASE_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t ulna_float_mode;

#if defined(__x86_64__)

#include <xmmintrin.h>

enum {
    ULNA_X86_DENORMALS_ARE_ZERO = 0x40,
    ULNA_IEEE_MODE = _MM_MASK_MASK,
    ULNA_FLUSHING_MODE = ULNA_IEEE_MODE | _MM_FLUSH_ZERO_ON | ULNA_X86_DENORMALS_ARE_ZERO,
};

static inline ulna_float_mode ulna_float_mode_current(void) {
    return _mm_getcsr();
}

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

/* The exception flags have a register of their own, which is kept in the upper half. */
enum {
    ULNA_IEEE_MODE = 0,
    ULNA_FLUSHING_MODE = 1 << 24,
};

static inline ulna_float_mode ulna_float_mode_current(void) {
    uint64_t control, flags;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(flags));
    return control | flags << 32;
}

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    const uint64_t control = mode & UINT32_MAX, flags = mode >> 32;
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(control), "r"(flags) : "memory");
}

#elif defined(__arm__) && defined(__ARM_FP)

enum {
    ULNA_IEEE_MODE = 0,
    ULNA_FLUSHING_MODE = 1 << 24,
};

static inline ulna_float_mode ulna_float_mode_current(void) {
    uint32_t mode;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode));
    return mode;
}

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode) : "memory");
}

#else

#include <fenv.h>

enum {
    ULNA_IEEE_MODE = FE_TONEAREST,
    ULNA_FLUSHING_MODE = FE_TONEAREST, /* standard C cannot ask for more */
};

static inline ulna_float_mode ulna_float_mode_current(void) {
    return (ulna_float_mode)fegetround();
}

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    fesetround((int)mode);
}

#endif

/* These two put the calling thread in a mode, and give the one that was in force. */

static inline ulna_float_mode ulna_float_mode_enter(void) {
    ulna_float_mode previous = ulna_float_mode_current();
    ulna_float_mode_restore(ULNA_IEEE_MODE);
    return previous;
}

static inline ulna_float_mode ulna_float_mode_flush(void) {
    ulna_float_mode previous = ulna_float_mode_current();
    ulna_float_mode_restore(ULNA_FLUSHING_MODE);
    return previous;
}

#endif
