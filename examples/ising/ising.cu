// A 2-D Ising model by the heat-bath method, on a torus that is cold on the left and hot on the right.
// This is the original of which the Rust is a port:  nvcc -arch=native ising.cu && ./a.out [SIDE [SWEEPS]]

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <curand_kernel.h>

// A block has BLOCK x BLOCK threads, and updates one colour of a checkerboard in a tile twice as wide.
constexpr unsigned BLOCK = 16, PITCH = 2 * BLOCK + 2, ROWS = BLOCK + 2;

// A thread for each two sites that lie side by side.
extern "C" __global__ void start(unsigned long long seed, curandState *states, signed char *spins) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  curandState state;
  curand_init(seed, index, 0, &state);
  spins[2 * index] = curand_uniform(&state) < 0.5f ? -1 : 1;
  spins[2 * index + 1] = curand_uniform(&state) < 0.5f ? -1 : 1;
  states[index] = state;
}

// Draws new spins for one colour, and adds them to *magnetization.
extern "C" __global__ void half_sweep(unsigned colour, float coldest, float warming, curandState *states,
                                      signed char *spins, int *magnetization) {
  __shared__ signed char tile[ROWS * PITCH];
  __shared__ int total;
  unsigned side = gridDim.y * BLOCK, own = threadIdx.y * BLOCK + threadIdx.x;
  unsigned left = blockIdx.x * 2 * BLOCK, top = blockIdx.y * BLOCK;

  // The tile and its border. The side is a power of two.
  for (unsigned cell = own; cell < ROWS * PITCH; cell += BLOCK * BLOCK) {
    unsigned x = (left + cell % PITCH + side - 1) & (side - 1), y = (top + cell / PITCH + side - 1) & (side - 1);
    tile[cell] = spins[y * side + x];
  }
  if (own == 0) total = 0;
  __syncthreads();

  unsigned column = 2 * threadIdx.x + (threadIdx.y + colour) % 2, cell = (threadIdx.y + 1) * PITCH + column + 1;
  int field = tile[cell - 1] + tile[cell + 1] + tile[cell - PITCH] + tile[cell + PITCH];
  float temperature = coldest + warming * (left + column);
  float up = 0.5f + 0.5f * tanhf(field / temperature);

  unsigned site = (top + threadIdx.y) * side + left + column;
  curandState state = states[site / 2];
  int spin = curand_uniform(&state) <= up ? 1 : -1;
  states[site / 2] = state;
  spins[site] = spin;

  for (unsigned delta = 16; delta > 0; delta /= 2) spin += __shfl_down_sync(0xffffffff, spin, delta);
  if (own % 32 == 0) atomicAdd(&total, spin);
  __syncthreads();
  if (own == 0) atomicAdd(magnetization, total);
}

int main(int argc, char **argv) {
  unsigned side = argc > 1 ? atoi(argv[1]) : 512, sweeps = argc > 2 ? atoi(argv[2]) : 200, sites = side * side;
  curandState *states;
  signed char *spins;
  int *sums;
  cudaMalloc(&states, sites / 2 * sizeof(curandState));
  cudaMalloc(&spins, sites);
  cudaMalloc(&sums, sweeps * sizeof(int));
  cudaMemset(sums, 0, sweeps * sizeof(int));

  start<<<sites / 2 / 256, 256>>>(2024, states, spins);
  dim3 grid(side / 2 / BLOCK, side / BLOCK), block(BLOCK, BLOCK);
  for (unsigned step = 0; step < 2 * sweeps; step++)
    half_sweep<<<grid, block>>>(step % 2, 1.5f, 1.5f / side, states, spins, sums + step / 2);

  std::vector<signed char> lattice(sites);
  std::vector<int> magnetizations(sweeps);
  cudaMemcpy(lattice.data(), spins, sites, cudaMemcpyDeviceToHost);
  cudaMemcpy(magnetizations.data(), sums, sweeps * sizeof(int), cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;

  unsigned long long checksum = 0;
  for (int spin : lattice) checksum = checksum * 1000003 + spin;
  for (int sum : magnetizations) checksum = checksum * 1000003 + sum;
  printf("magnetization %d, checksum %016llx\n", sweeps ? magnetizations.back() : 0, checksum);
}
