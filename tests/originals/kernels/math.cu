// CUDA's own math routines, as judges of the results of twinrand's kernels.

// Rust's NAN stands for every NaN.
__device__ unsigned bits(float x) { return isnan(x) ? 0x7FC00000 : __float_as_uint(x); }

// A thread takes `count` inputs, one for each of its rows of `ours`. It adds to its own two totals: how many
// results agree, and the checksum of twinrand-core's tests/math/sweeps.txt.
#define JUDGE(routine)                                                                                      \
  extern "C" __global__ void judge_##routine(unsigned first, unsigned count, const float *ours,             \
                                             unsigned long long *totals) {                                  \
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                                \
    for (unsigned row = 0; row < count; row++) {                                                            \
      unsigned index = row * gridDim.x * blockDim.x + thread;                                               \
      unsigned result = bits(routine(__uint_as_float(first + index)));                                      \
      totals[2 * thread] += result == bits(ours[index]);                                                    \
      totals[2 * thread + 1] += (2ull * (first + index) + 1) * result;                                      \
    }                                                                                                       \
  }

JUDGE(sinf)
JUDGE(cosf)
JUDGE(erff)
JUDGE(erfcf)
JUDGE(normcdff)
