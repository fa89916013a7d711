// MegEngine's samplers as plain CUDA over cuRAND's header, with the fusing left to nvcc. How it fuses
// depends on the kernel around a call, so that has the original's shape: an element starts its own
// Philox state, and a thread makes up to three elements in straight-line code.

#include <cstdint>
#include <cuda_fp16.h>
#include <curand_kernel.h>

using Philox = curandStatePhilox4_32_10_t;

// MegEngine converts bf16 with integer arithmetic, not CUDA's instruction, and that changes the fusing.
struct Bf16 {
    uint16_t bits;

    __device__ explicit Bf16(float value) {
        uint32_t wide = __float_as_uint(value);
        bits = isnan(value) ? 0x7FFF : (wide + 0x7FFF + (wide >> 16 & 1)) >> 16;
    }

    __device__ operator float() const { return __uint_as_float(uint32_t(bits) << 16); }
};

__device__ float below_one(Philox *rng) {
    float uniform = curand_uniform(rng);
    return uniform < 1 ? uniform : 0;
}

// Marsaglia and Tsang's method.
__device__ float gamma(Philox *rng, float shape, float factor) {
    if (shape <= 0) return 0;
    if (shape < 1) {
        factor *= powf(below_one(rng), 1 / shape);
        shape += 1;
    }
    float d = shape - 1.0f / 3, c = 1 / sqrtf(9 * d);
    for (;;) {
        float normal = curand_normal(rng), root = 1 + c * normal;
        if (root <= 0) continue;
        float cube = root * root * root, uniform = below_one(rng), square = normal * normal;
        bool squeezed = uniform < 1 - 0.0331f * square * square;
        if (squeezed || logf(uniform) < 0.5f * square + d * (1 - cube + logf(cube))) {
            return factor * d * cube;
        }
    }
}

// Jöhnk's method, in logarithms where both powers underflow.
__device__ float small_beta(Philox *rng, float a, float b) {
    float u, v, x, y;
    do {
        u = below_one(rng);
        v = below_one(rng);
        x = powf(u, 1 / a);
        y = powf(v, 1 / b);
    } while (x + y >= 1);
    if (x + y > 0) return x / (x + y);
    float p = logf(u) / a, q = logf(v) / b, greater = p > q ? p : q;
    return expf(p - greater - logf(expf(p - greater) + expf(q - greater)));
}

__device__ float beta(Philox *rng, float a, float b) {
    if (a <= 0 || b <= 0) return 0;
    if (a < 1 && b < 1) return small_beta(rng, a, b);
    float part = gamma(rng, a, 1);
    return part / (part + gamma(rng, b, 1));
}

__device__ unsigned poisson(Philox *rng, float rate, float) { return curand_poisson(rng, rate); }

#define KERNEL(sampler, dtype, T)                                                                  \
    extern "C" __global__ void sampler##_##dtype(T *out, T *first, T *second, uint64_t seed,       \
                                                 uint64_t offset, uint32_t len) {                  \
        uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;                                    \
        _Pragma("unroll") for (int turn = 0; turn < 3 && index < len; turn++) {                    \
            Philox rng;                                                                            \
            curand_init(seed, index, offset, &rng);                                                \
            out[index] = T(float(sampler(&rng, first[index], second[index])));                     \
            index += gridDim.x * blockDim.x;                                                       \
        }                                                                                          \
    }

#define EVERY_TYPE(sampler)                                                                        \
    KERNEL(sampler, f32, float)                                                                    \
    KERNEL(sampler, f16, __half)                                                                   \
    KERNEL(sampler, bf16, Bf16)

EVERY_TYPE(gamma)
EVERY_TYPE(beta)
EVERY_TYPE(poisson)
