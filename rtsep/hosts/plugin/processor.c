/* The level of the processor, as targets.py numbers them.
 *
 * It asks the processor itself, because under Zig `__builtin_cpu_supports` denies everything. */

#ifdef __x86_64__
#include <cpuid.h>

static int has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static int processor_level(void) {
    unsigned a, b, basic, d, extended, saved, unused;
    if (!__get_cpuid(1, &a, &b, &basic, &d) || !__get_cpuid_count(7, 0, &a, &extended, &unused, &d))
        return 2;
    if (!has(basic, bit_OSXSAVE | bit_AVX | bit_FMA) || !has(extended, bit_AVX2 | bit_BMI2))
        return 2;
    /* The system must also save the wider registers when it switches threads. */
    enum { YMM = 0x06, ZMM = 0xE6 };
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    unsigned avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
    return !has(saved, YMM) ? 2 : has(saved, ZMM) && has(extended, avx512) ? 4 : 3;
}
#endif
