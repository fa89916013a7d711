// cuRAND's host API, as twinrand serves it. `cargo xtask header` writes this file from the Rust source.

#ifndef CURAND_H_
#define CURAND_H_

#include <stddef.h>

#define CURANDAPI

#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#else
typedef struct CUstream_st *cudaStream_t;
typedef enum { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL } libraryPropertyType;
#endif

// The release of cuRAND that this library stands in for where it finds no other.
#define CURAND_VER_MAJOR 10

#define CURAND_VER_MINOR 4

#define CURAND_VER_PATCH 0

#define CURAND_VER_BUILD 35

#define CURAND_VERSION (((CURAND_VER_MAJOR * 1000) + (CURAND_VER_MINOR * 100)) + CURAND_VER_PATCH)

// What every function returns.
typedef enum curandStatus {
  CURAND_STATUS_SUCCESS = 0,
  CURAND_STATUS_VERSION_MISMATCH = 100,
  // A handle or a pointer is null.
  CURAND_STATUS_NOT_INITIALIZED = 101,
  CURAND_STATUS_ALLOCATION_FAILED = 102,
  // There is no such generator, or it has no such setting or output.
  CURAND_STATUS_TYPE_ERROR = 103,
  CURAND_STATUS_OUT_OF_RANGE = 104,
  // The length would split a pair of normals, or a Sobol point.
  CURAND_STATUS_LENGTH_NOT_MULTIPLE = 105,
  CURAND_STATUS_DOUBLE_PRECISION_REQUIRED = 106,
  // The GPU could not be given the work. Standard error has the cause.
  CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE = 202,
  // There is no usable GPU, or no libcurand to read the scramble from. Standard error says which.
  CURAND_STATUS_INITIALIZATION_FAILED = 203,
  CURAND_STATUS_ARCH_MISMATCH = 204,
  CURAND_STATUS_INTERNAL_ERROR = 999,
} curandStatus;

// The generators. The defaults are XORWOW and Sobol32.
typedef enum curandRngType {
  // Not served.
  CURAND_RNG_TEST = 0,
  CURAND_RNG_PSEUDO_DEFAULT = 100,
  CURAND_RNG_PSEUDO_XORWOW = 101,
  CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141,
  CURAND_RNG_PSEUDO_MT19937 = 142,
  CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
  CURAND_RNG_QUASI_DEFAULT = 200,
  CURAND_RNG_QUASI_SOBOL32 = 201,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 = 202,
  CURAND_RNG_QUASI_SOBOL64 = 203,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64 = 204,
} curandRngType;

// The orders in which a generator can fill its output.
typedef enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100,
  CURAND_ORDERING_PSEUDO_DEFAULT = 101,
  CURAND_ORDERING_PSEUDO_SEEDED = 102,
  CURAND_ORDERING_PSEUDO_LEGACY = 103,
  // Served with the default ordering.
  CURAND_ORDERING_PSEUDO_DYNAMIC = 104,
  CURAND_ORDERING_QUASI_DEFAULT = 201,
} curandOrdering;

// cuRAND's own names for its ways of drawing counts.
typedef enum curandMethod {
  CURAND_CHOOSE_BEST = 0,
  CURAND_ITR = 1,
  CURAND_KNUTH = 2,
  CURAND_HITR = 3,
  CURAND_M1 = 4,
  CURAND_M2 = 5,
  CURAND_BINARY_SEARCH = 6,
  CURAND_DISCRETE_GAUSS = 7,
  CURAND_REJECTION = 8,
  CURAND_DEVICE_API = 9,
  CURAND_FAST_REJECTION = 10,
  CURAND_3RD = 11,
  CURAND_DEFINITION = 12,
  CURAND_POISSON = 13,
} curandMethod;

// The tables of Sobol direction numbers.
typedef enum curandDirectionVectorSet {
  CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101,
  CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6 = 102,
  CURAND_DIRECTION_VECTORS_64_JOEKUO6 = 103,
  CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6 = 104,
} curandDirectionVectorSet;

typedef struct curandDiscreteDistribution_st curandDiscreteDistribution_st;

typedef struct curandDistributionM2Shift_st curandDistributionM2Shift_st;

typedef struct curandDistributionShift_st curandDistributionShift_st;

typedef struct curandGenerator_st curandGenerator_st;

typedef struct curandHistogramM2_st curandHistogramM2_st;

typedef enum curandStatus curandStatus_t;

// A generator, on a GPU or on the host.
typedef struct curandGenerator_st *curandGenerator_t;

typedef enum curandRngType curandRngType_t;

typedef enum curandOrdering curandOrdering_t;

typedef enum curandMethod curandMethod_t;

// A Poisson distribution in GPU memory.
typedef struct curandDiscreteDistribution_st *curandDiscreteDistribution_t;

// One dimension's direction numbers.
typedef unsigned int curandDirectionVectors32_t[32];

typedef enum curandDirectionVectorSet curandDirectionVectorSet_t;

typedef unsigned long long curandDirectionVectors64_t[64];

// The rest are for `curand_kernel.h`, which takes this header for its own.
typedef double *curandDistribution_t;

typedef struct curandDistributionShift_st *curandDistributionShift_t;

typedef struct curandDistributionM2Shift_st *curandDistributionM2Shift_t;

typedef struct curandHistogramM2_st *curandHistogramM2_t;

typedef unsigned int *curandHistogramM2K_t;

typedef double *curandHistogramM2V_t;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes a generator for GPU memory, with seed 0, offset 0, the default ordering and one dimension.
curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t rng_type);

// Makes a generator for host memory. Its normals are not a GPU generator's, unless `TWINRAND_HOST` is `gpu`.
curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t rng_type);

// Frees a generator. Its stream may have been destroyed already.
curandStatus_t curandDestroyGenerator(curandGenerator_t generator);

// Gives the version of the cuRAND that this library replaces, or `CURAND_VERSION` if there is none.
curandStatus_t curandGetVersion(int *version);

// Gives one of the version's three numbers.
curandStatus_t curandGetProperty(libraryPropertyType property, int *value);

// Puts later work on `stream`, where it runs after the generator's earlier work.
curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream);

// Sets the seed. It does not rewind: for that, set the offset to 0 too.
curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed);

// Moves to a place in the stream. The Mersenne Twisters have no offset.
curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset);

// Sets the order in which the output is filled. It does not rewind.
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order);

// Sets a Sobol generator's dimensions, from 1 to 20,000. Each length must then be a multiple of them.
curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t generator, unsigned int dimensions);

// Sets the generator up now from its seed and offset, and waits for that.
curandStatus_t curandGenerateSeeds(curandGenerator_t generator);

// Makes 32-bit words, on any generator but the 64-bit Sobols.
curandStatus_t curandGenerate(curandGenerator_t generator, unsigned int *output, size_t n);

// Makes 64-bit words, on the 64-bit Sobols alone.
curandStatus_t curandGenerateLongLong(curandGenerator_t generator, unsigned long long *output, size_t n);

// Makes values in (0, 1].
curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *output, size_t n);

// The same in double precision.
curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double *output, size_t n);

// Makes normal values. On XORWOW and MRG32k3a, `n` must be even.
curandStatus_t curandGenerateNormal(curandGenerator_t generator, float *output, size_t n, float mean, float std);

// The same in double precision.
curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator,
                                          double *output,
                                          size_t n,
                                          double mean,
                                          double std);

// Makes the exponentials of normal values. On XORWOW and MRG32k3a, `n` must be even.
curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float *output, size_t n, float mean, float std);

// The same in double precision.
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator,
                                             double *output,
                                             size_t n,
                                             double mean,
                                             double std);

// Makes Poisson counts, at a rate above 0 and up to 400,000.
curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned int *output, size_t n, double rate);

// In place of cuRAND 10.4.5 this is `curandGeneratePoisson`, for the three methods that it takes. Earlier ones
// fail with `CURAND_STATUS_INTERNAL_ERROR` for all methods but two, and in their place this always does.
curandStatus_t curandGeneratePoissonMethod(curandGenerator_t generator,
                                           unsigned int *output,
                                           size_t n,
                                           double rate,
                                           curandMethod_t method);

// Puts a Poisson distribution in GPU memory, for `curand_discrete` in a kernel.
curandStatus_t curandCreatePoissonDistribution(double rate, curandDiscreteDistribution_t *distribution);

// Frees a distribution.
curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution);

// Points at the 32-bit direction numbers of 20,000 dimensions, in host memory. The scrambled set needs
// NVIDIA's library.
curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t **vectors, curandDirectionVectorSet_t set);

// Points at the 32-bit scramble constants of 20,000 dimensions, in host memory. It needs NVIDIA's library.
curandStatus_t curandGetScrambleConstants32(unsigned int **constants);

// Points at the 64-bit direction numbers of 20,000 dimensions, in host memory. The scrambled set needs
// NVIDIA's library.
curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t **vectors, curandDirectionVectorSet_t set);

// Points at the 64-bit scramble constants of 20,000 dimensions, in host memory. It needs NVIDIA's library.
curandStatus_t curandGetScrambleConstants64(unsigned long long **constants);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CURAND_H_ */
