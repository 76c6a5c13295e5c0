/* The floating-point mode that kernels run in: round to nearest, no traps, and subnormals flushed
 * to zero, since they can slow a kernel down a hundredfold. */
#ifndef ULNA_BASE_FLOAT_MODE_H
#define ULNA_BASE_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t ulna_float_mode;

enum {
    ULNA_ARM_FLUSH_TO_ZERO = 1 << 24
};

#if defined(__x86_64__)

#include <xmmintrin.h>

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    _mm_setcsr((unsigned)mode);
}

/* Gives the mode that was in force. */
static inline ulna_float_mode ulna_float_mode_enter(void) {
    enum {
        DENORMALS_ARE_ZERO = 0x40
    };
    ulna_float_mode previous = _mm_getcsr();
    ulna_float_mode_restore(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON | DENORMALS_ARE_ZERO);
    return previous;
}

#elif defined(__aarch64__)

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

static inline ulna_float_mode ulna_float_mode_enter(void) {
    ulna_float_mode previous;
    __asm__ volatile("mrs %0, fpcr" : "=r"(previous));
    ulna_float_mode_restore(ULNA_ARM_FLUSH_TO_ZERO);
    return previous;
}

#elif defined(__arm__) && defined(__ARM_FP)

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    __asm__ volatile("vmsr fpscr, %0" : : "r"((uint32_t)mode));
}

static inline ulna_float_mode ulna_float_mode_enter(void) {
    uint32_t previous;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(previous));
    ulna_float_mode_restore(ULNA_ARM_FLUSH_TO_ZERO);
    return previous;
}

#else

#include <fenv.h>

static inline void ulna_float_mode_restore(ulna_float_mode mode) {
    fesetround((int)mode);
}

static inline ulna_float_mode ulna_float_mode_enter(void) {
    ulna_float_mode previous = (ulna_float_mode)fegetround();
    ulna_float_mode_restore(FE_TONEAREST);
    return previous;
}

#endif

#endif
