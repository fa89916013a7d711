// cuRAND's device functions, each in a plain kernel of its own: a thread calls one function in a
// loop, and writes a checksum of the results' bits. `device.rs` does the same with ours.

#include <cstdint>
#include <curand_kernel.h>

// `Thread` of device.rs.
struct Thread {
    uint64_t seed, subsequence, offset;
    double mean, std, rate;
};

template <typename Result>
__device__ uint64_t absorb(uint64_t sum, Result result) {
    uint32_t words[sizeof(Result) / 4];
    memcpy(words, &result, sizeof result);
    for (uint32_t word : words) {
        sum = (sum ^ word) * 0x9E3779B97F4A7C15;
        sum ^= sum >> 32;
    }
    return sum;
}

template <typename State>
__device__ void start(const Thread &thread, State *state) {
    curand_init(thread.seed, thread.subsequence, thread.offset, state);
}

// Direction numbers made from the seed: number `k` has its highest one in place `k` from the top.
template <typename Word>
struct Directions {
    static constexpr int BITS = 8 * sizeof(Word);
    Word numbers[BITS];

    __device__ explicit Directions(uint64_t seed) {
        for (int k = 0; k < BITS; k++) {
            numbers[k] = (Word(absorb(seed, k)) | Word(1) << (BITS - 1)) >> k;
        }
    }
};

__device__ void start(const Thread &thread, curandStateSobol32 *state) {
    curand_init(Directions<unsigned>(thread.seed).numbers, thread.offset, state);
}

__device__ void start(const Thread &thread, curandStateSobol64 *state) {
    curand_init(Directions<unsigned long long>(thread.seed).numbers, thread.offset, state);
}

__device__ void start(const Thread &thread, curandStateScrambledSobol32 *state) {
    curand_init(Directions<unsigned>(thread.seed).numbers, thread.subsequence, thread.offset, state);
}

__device__ void start(const Thread &thread, curandStateScrambledSobol64 *state) {
    Directions<unsigned long long> directions(thread.seed);
    curand_init(directions.numbers, thread.subsequence, thread.offset, state);
}

using philox = curandStatePhilox4_32_10_t;
using xorwow = curandStateXORWOW_t;
using mrg32k3a = curandStateMRG32k3a_t;
using sobol32 = curandStateSobol32;
using sobol64 = curandStateSobol64;
using scrambled_sobol32 = curandStateScrambledSobol32;
using scrambled_sobol64 = curandStateScrambledSobol64;

#define KERNEL(engine, name, ...)                                                                  \
    extern "C" __global__ void engine##_##name(const Thread *threads, uint32_t calls,              \
                                               uint64_t *sums) {                                   \
        uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;                                    \
        Thread t = threads[index];                                                                 \
        engine state;                                                                              \
        start(t, &state);                                                                          \
        uint64_t sum = 0;                                                                          \
        for (uint32_t call = 0; call < calls; call++) {                                            \
            sum = absorb(sum, (__VA_ARGS__));                                                      \
        }                                                                                          \
        sums[index] = sum;                                                                         \
    }

#define EVERY_ENGINE(engine)                                                                       \
    KERNEL(engine, word, curand(&state))                                                           \
    KERNEL(engine, uniform, curand_uniform(&state))                                                \
    KERNEL(engine, uniform_double, curand_uniform_double(&state))                                  \
    KERNEL(engine, normal, curand_normal(&state))                                                  \
    KERNEL(engine, normal_double, curand_normal_double(&state))                                    \
    KERNEL(engine, log_normal, curand_log_normal(&state, t.mean, t.std))                           \
    KERNEL(engine, log_normal_double, curand_log_normal_double(&state, t.mean, t.std))             \
    KERNEL(engine, poisson, curand_poisson(&state, t.rate))

#define PSEUDORANDOM(engine)                                                                       \
    EVERY_ENGINE(engine)                                                                           \
    KERNEL(engine, skip, skipahead(t.offset, &state), curand(&state))                              \
    KERNEL(engine, skip_sequences, skipahead_sequence(t.offset, &state), curand(&state))           \
    KERNEL(engine, normal2, curand_normal2(&state))                                                \
    KERNEL(engine, normal2_double, curand_normal2_double(&state))                                  \
    KERNEL(engine, log_normal2, curand_log_normal2(&state, t.mean, t.std))                         \
    KERNEL(engine, log_normal2_double, curand_log_normal2_double(&state, t.mean, t.std))

#define SOBOL(engine, Word)                                                                        \
    EVERY_ENGINE(engine)                                                                           \
    KERNEL(engine, skip, skipahead(static_cast<Word>(t.offset), &state), curand(&state))

#define FAST_NORMALS(engine)                                                                       \
    KERNEL(engine, fast_normal, curand_normal(&state))                                             \
    KERNEL(engine, fast_normal2, curand_normal2(&state))                                           \
    KERNEL(engine, fast_log_normal, curand_log_normal(&state, t.mean, t.std))                      \
    KERNEL(engine, fast_log_normal2, curand_log_normal2(&state, t.mean, t.std))                    \
    KERNEL(engine, fast_normal_double, curand_normal_double(&state))                               \
    KERNEL(engine, fast_log_normal_double, curand_log_normal_double(&state, t.mean, t.std))

#ifdef FAST_MATH // which goes with --use_fast_math
FAST_NORMALS(philox)
FAST_NORMALS(xorwow)
FAST_NORMALS(mrg32k3a)
KERNEL(philox, fast_normal4, curand_normal4(&state))
KERNEL(philox, fast_log_normal4, curand_log_normal4(&state, t.mean, t.std))
#else
PSEUDORANDOM(philox)
PSEUDORANDOM(xorwow)
PSEUDORANDOM(mrg32k3a)
SOBOL(sobol32, unsigned)
SOBOL(sobol64, unsigned long long)
SOBOL(scrambled_sobol32, unsigned)
SOBOL(scrambled_sobol64, unsigned long long)

KERNEL(mrg32k3a, skip_subsequences, skipahead_subsequence(t.subsequence, &state), curand(&state))
KERNEL(philox, word4, curand4(&state))
KERNEL(philox, uniform4, curand_uniform4(&state))
KERNEL(philox, uniform2_double, curand_uniform2_double(&state))
KERNEL(philox, uniform4_double, curand_uniform4_double(&state))
KERNEL(philox, normal4, curand_normal4(&state))
KERNEL(philox, normal4_double, curand_normal4_double(&state))
KERNEL(philox, log_normal4, curand_log_normal4(&state, t.mean, t.std))
KERNEL(philox, log_normal4_double, curand_log_normal4_double(&state, t.mean, t.std))
KERNEL(philox, poisson4, curand_poisson4(&state, t.rate))
#endif
