// Makes random calls on one generator, and prints each status with a hash of the output.
//
// Its arguments are the generator's type as a number, a seed for the choice of calls, how many to make, and the
// longest fill. The generator is on the host, or with -DON_GPU on the GPU.

#include <curand.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_WORDS = 8 };

static curandGenerator_t g;
static uint64_t choices, *copy;
static void *out;

static uint64_t below(uint64_t bound) {
    choices = choices * 6364136223846793005 + 1442695040888963407;
    return (choices >> 24) % bound;
}

#define PICK(all) all[below(sizeof all / sizeof *all)]

static void clear_output(size_t words) {
#ifdef ON_GPU
    cudaMemset(out, 0xAB, 8 * words);
#else
    memset(out, 0xAB, 8 * words);
#endif
}

static unsigned long long hash_output(size_t words) {
#ifdef ON_GPU
    if (cudaMemcpy(copy, out, 8 * words, cudaMemcpyDeviceToHost)) exit(1);
#endif
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++) hash = (hash ^ hash >> 29 ^ copy[i]) * 0x9E3779B97F4A7C15;
    return hash;
}

#define FILL(name, ...)                                                                             \
    do {                                                                                            \
        clear_output(n + GUARD_WORDS);                                                              \
        int status = curand##name(g, out, n, ##__VA_ARGS__);                                        \
        printf("%s(%zu, %g, %g, %g) | %d | %016llx\n", #name, n, mean, deviation, rate, status,     \
               hash_output(n + GUARD_WORDS));                                                       \
    } while (0)

static void fill(size_t longest, unsigned dimensions) {
    static const double MEANS[] = {0, 0.1, -3.7}, DEVIATIONS[] = {1, 0.7, -2.5, 40};
    static const double RATES[] = {0.3, 1.5, 9, 20, 100, 1999, 2000, 5000.5, 8000, 8001, 77777.7, 400000};
    // The last two are rounds of MTGP32.
    const size_t bounds[] = {10, 1000, longest, longest}, wholes[] = {1, 2, 2, 4, 4096, 16384, 49152};
    size_t n = 1 + below(PICK(bounds)), whole = PICK(wholes);
    if (whole <= longest) n = (n + whole - 1) / whole * whole;
    if (below(8)) n -= n % dimensions;
    double mean = PICK(MEANS), deviation = PICK(DEVIATIONS), rate = PICK(RATES);
    switch (below(10)) {
    case 0: FILL(Generate); break;
    case 1: FILL(GenerateLongLong); break;
    case 2: FILL(GenerateUniform); break;
    case 3: FILL(GenerateUniformDouble); break;
    case 4: FILL(GenerateNormal, mean, deviation); break;
    case 5: FILL(GenerateNormalDouble, mean, deviation); break;
    case 6: FILL(GenerateLogNormal, mean, deviation); break;
    case 7: FILL(GenerateLogNormalDouble, mean, deviation); break;
    default: FILL(GeneratePoisson, rate);
    }
}

#define SET(name, value) printf("%s(%llu) | %d\n", #name, (unsigned long long)value, curand##name(g, value))

static void set(unsigned *dimensions) {
    static const unsigned long long SEEDS[] = {0, 7, 7, 1234, 0x123456789abcdef};
    static const unsigned long long OFFSETS[] = {0, 0, 1, 6, 4097, 1000003, 1ull << 32, 0xFFFFFFFFFFFFFFF0};
    static const unsigned ORDERINGS[] = {100, 101, 101, 102, 103, 103, 201}, DIMENSIONS[] = {1, 1, 3, 16, 700};
    unsigned long long seed = PICK(SEEDS), offset = PICK(OFFSETS);
    unsigned ordering = PICK(ORDERINGS), count = PICK(DIMENSIONS);
    switch (below(5)) {
    case 0: SET(SetPseudoRandomGeneratorSeed, seed); break;
    case 1: SET(SetGeneratorOffset, offset); break;
    case 2: SET(SetGeneratorOrdering, ordering); break;
    case 3: printf("GenerateSeeds | %d\n", curandGenerateSeeds(g)); break;
    default:
        if (!curandSetQuasiRandomGeneratorDimensions(g, count)) printf("%u dimensions\n", *dimensions = count);
    }
}

int main(int count, char **arguments) {
    if (count != 5) return 2;
    size_t longest = atol(arguments[4]), bytes = 8 * (2 * longest + 1000 + GUARD_WORDS);
    choices = atol(arguments[2]);
    out = copy = malloc(bytes);
#ifdef ON_GPU
    if (cudaMalloc(&out, bytes) || curandCreateGenerator(&g, atoi(arguments[1]))) return 1;
#else
    if (curandCreateGeneratorHost(&g, atoi(arguments[1]))) return 1;
#endif
    unsigned dimensions = 1;
    for (int calls = atoi(arguments[3]); calls > 0; calls--) {
        if (below(3)) fill(longest, dimensions);
        else set(&dimensions);
    }
    return curandDestroyGenerator(g);
}
