// The arithmetic of PyTorch's operators that call a routine which CUDA has changed, for any toolkit to build.

#include <curand_kernel.h>

// `_standard_gamma` in f32, by Marsaglia and Tsang's method.
extern "C" __global__ void standard_gamma(unsigned long long seed, unsigned long long offset, unsigned len,
                                          const float *shapes, float *out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= len) return;
  curandStatePhilox4_32_10_t state;
  curand_init(seed, i, offset, &state);
  float shape = shapes[i], boost = 1;
  if (shape < 1) {
    boost = powf(1 - curand_uniform(&state), 1 / shape);
    shape += 1;
  }
  float d = shape - 1.f / 3, c = 1 / sqrtf(9 * d);
  while (true) {
    float normal = curand_normal(&state), root = 1 + c * normal;
    if (root <= 0) continue;
    float cube = root * root * root, square = normal * normal, uniform = 1 - curand_uniform(&state);
    if (uniform < 1 - 0.0331f * square * square || logf(uniform) < 0.5f * square + d * (1 - cube + logf(cube))) {
      out[i] = fmaxf(boost * d * cube, 0x1p-126f);
      return;
    }
  }
}

// What `trunc_normal_` does to its uniforms up to release 2.11, for a standard normal between -6 and 6.
extern "C" __global__ void trunc_normal(unsigned len, float *values) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < len) values[i] = fminf(fmaxf(__fadd_rn(__fmul_rn(erfinvf(values[i]), 1.41421356f), 0), -6), 6);
}
