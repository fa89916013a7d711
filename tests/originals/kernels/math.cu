// CUDA's own math routines, as judges of the results of twinrand's kernels.

typedef unsigned long long u64;

// Rust's NAN stands for every NaN.
__device__ u64 bits(float x) { return isnan(x) ? 0x7FC00000 : __float_as_uint(x); }
__device__ u64 bits(double x) { return isnan(x) ? 0x7FF8000000000000 : __double_as_longlong(x); }
__device__ float as_float(u64 bits) { return __uint_as_float(bits); }
__device__ double as_double(u64 bits) { return __longlong_as_double(bits); }

__device__ double2 sine_and_cosine(double t) {
  double2 both;
  sincospi(t, &both.x, &both.y);
  return both;
}

__device__ float2 sine_and_cosine(float x) {
  float2 both;
  sincosf(x, &both.x, &both.y);
  return both;
}

// The arguments are those of the kernel that made `ours`, and `done` results came before them. It adds to two
// totals: how many results agree, and the checksum of twinrand-core's tests/math/sweeps.txt.
#define JUDGE(type, name, call)                                                                        \
  extern "C" __global__ void judge_##name(u64 first_x, u64 x_step, u64 first_y, u64 y_step,            \
                                          unsigned count, const u64 *ours, u64 done, u64 *totals) {    \
    u64 agreeing = 0, checksum = 0;                                                                    \
    for (u64 i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {      \
      [[maybe_unused]] type x = as_##type(first_x + i * x_step), y = as_##type(first_y + i * y_step);  \
      u64 result = bits(call);                                                                         \
      agreeing += result == bits(as_##type(ours[i]));                                                  \
      checksum += (2 * (done + i) + 1) * result;                                                       \
    }                                                                                                  \
    atomicAdd(totals, agreeing);                                                                       \
    atomicAdd(totals + 1, checksum);                                                                   \
  }

JUDGE(float, logf, logf(x))
JUDGE(float, expf, expf(x))
JUDGE(float, sinf, sinf(x))
JUDGE(float, cosf, cosf(x))
JUDGE(float, erff, erff(x))
JUDGE(float, erfcf, erfcf(x))
JUDGE(float, normcdff, normcdff(x))
JUDGE(float, erfinvf, erfinvf(x))
JUDGE(float, erfcinvf, erfcinvf(x))
JUDGE(float, fast_logf, __logf(x))
JUDGE(float, fast_expf, __expf(x))
JUDGE(float, fast_tanf, __tanf(x))
JUDGE(float, powf, powf(x, y))
JUDGE(float, tanf, tanf(x))
JUDGE(float, rsqrtf, rsqrtf(x))
JUDGE(float, acosf, acosf(x))
JUDGE(float, asinf, asinf(x))
JUDGE(float, tanhf, tanhf(x))
JUDGE(float, log1pf, log1pf(x))
JUDGE(float, expm1f, expm1f(x))
JUDGE(float, exp2f, exp2f(x))
JUDGE(float, log2f, log2f(x))
JUDGE(float, cbrtf, cbrtf(x))
JUDGE(float, lgammaf, lgammaf(x))
JUDGE(float, normcdfinvf, normcdfinvf(x))
JUDGE(float, sincosf_sin, sine_and_cosine(x).x)
JUDGE(float, sincosf_cos, sine_and_cosine(x).y)
JUDGE(float, atan2f, atan2f(x, y))
JUDGE(float, fast_powf, __powf(x, y))
JUDGE(double, log, log(x))
JUDGE(double, log1p, log1p(x))
JUDGE(double, exp, exp(x))
JUDGE(double, tan, tan(x))
JUDGE(double, erfcinv, erfcinv(x))
JUDGE(double, sinpi, sine_and_cosine(x).x)
JUDGE(double, cospi, sine_and_cosine(x).y)
JUDGE(double, pow, pow(x, y))
JUDGE(double, sin_f64, sin(x))
JUDGE(double, cos_f64, cos(x))
JUDGE(double, erf, erf(x))
JUDGE(double, normcdf, normcdf(x))
