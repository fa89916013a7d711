// The kernel that docs/porting.md ports.
#include <curand_kernel.h>

extern "C" __global__ void payoffs(float spot, float strike, float drift, float vol, int steps, float *out) {
  int path = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t state;
  curand_init(2024, path, 0, &state);
  float growth = 0;
  for (int step = 0; step < steps; step++)
    growth += drift + vol * curand_normal(&state);
  out[path] = fmaxf(spot * expf(growth) - strike, 0);
}
