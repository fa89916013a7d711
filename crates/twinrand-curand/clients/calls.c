// Calls cuRAND's functions, rightly and wrongly, and prints each status with a hash of the output.
// Two libraries that print the same have behaved the same.
//
// Its generators are on the host, or with -DON_GPU on the GPU. The arguments name the parts to run.

#include <curand.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef ON_GPU
#define create curandCreateGenerator
#else
#define create curandCreateGeneratorHost
#endif

enum { LONG = 300006, UNWRITTEN = 0xAB, GUARD_BYTES = 64, DIMENSIONS = 20000 };

static const char *part;
static curandGenerator_t g;
static uint64_t copy[LONG + GUARD_BYTES];
static void *out = copy;

static unsigned long long hash(const void *start, size_t bytes) {
    const unsigned char *byte = start;
    uint64_t fnv = 0xcbf29ce484222325;
    while (bytes--) fnv = (fnv ^ *byte++) * 0x100000001b3;
    return fnv;
}

static void clear_output(size_t bytes) {
#ifdef ON_GPU
    cudaMemset(out, UNWRITTEN, bytes);
#else
    memset(out, UNWRITTEN, bytes);
#endif
}

static unsigned long long hash_output(size_t bytes) {
#ifdef ON_GPU
    if (cudaMemcpy(copy, out, bytes, cudaMemcpyDeviceToHost)) exit(1);
#endif
    return hash(copy, bytes);
}

#define CALL(call) printf("%s | %s | %d\n", part, #call, (int)curand##call)

// The hash reaches past the output, and shows that a refused call has written nothing.
#define FILL(name, n, ...)                                                                \
    do {                                                                                  \
        size_t bytes = 8 * (size_t)(n) + GUARD_BYTES;                                     \
        clear_output(bytes);                                                              \
        int status = curand##name(g, out, n, ##__VA_ARGS__);                              \
        printf("%s | %s(%d%s%s) | %d | %016llx\n", part, #name, n, *#__VA_ARGS__ ? ", " : "", \
               #__VA_ARGS__, status, hash_output(bytes));                                 \
    } while (0)

static int version(void) {
    int number;
    return curandGetVersion(&number) ? 0 : number;
}

// Words of whichever width the generator has, which show where its stream stands.
static void words(void) {
    FILL(Generate, 6);
    FILL(GenerateLongLong, 6);
}

static void every_distribution(int n) {
    FILL(Generate, n);
    FILL(GenerateLongLong, n);
    FILL(GenerateUniform, n);
    FILL(GenerateUniformDouble, n);
    FILL(GenerateNormal, n, 0.1f, 2.5f);
    FILL(GenerateNormalDouble, n, 0.1, 2.5);
    FILL(GenerateLogNormal, n, 0.1f, 0.7f);
    FILL(GenerateLogNormalDouble, n, 0.1, 0.7);
    FILL(GeneratePoisson, n, 1.5);
    FILL(GeneratePoisson, n, 100);
    FILL(GeneratePoisson, n, 400000);
}

static void odd_parameters(void) {
    FILL(GenerateNormal, 6, 1, 0);
    FILL(GenerateNormal, 6, 1, -2);
    FILL(GenerateNormal, 6, 0, INFINITY);
    FILL(GenerateNormal, 6, NAN, 1);
    FILL(GenerateLogNormal, 6, -INFINITY, 1);
    FILL(GenerateLogNormal, 6, 0, NAN);
    FILL(GenerateNormalDouble, 6, INFINITY, INFINITY);
    // cuRAND passes a double NaN's bits on, and twinrand always gives these.
    FILL(GenerateNormalDouble, 6, 0, -NAN);
    FILL(GenerateLogNormalDouble, 6, 0, INFINITY);
    FILL(GenerateLogNormalDouble, 6, -NAN, 1);
    FILL(GeneratePoisson, 0, -1);
    FILL(GeneratePoisson, 1, 0);
    FILL(GeneratePoisson, 6, 400001);
    FILL(GeneratePoisson, 6, INFINITY);
    FILL(GeneratePoissonMethod, 6, 5, CURAND_CHOOSE_BEST);
    FILL(GeneratePoissonMethod, 0, -1, CURAND_M2);
    if (version() >= 10405) {
        FILL(GeneratePoissonMethod, 600, 50, CURAND_DEVICE_API);
        FILL(GeneratePoissonMethod, 600, 50, CURAND_3RD);
    }
    CALL(GenerateUniform(g, NULL, 0));
    words();
}

static void setters(void) {
    CALL(SetPseudoRandomGeneratorSeed(g, 1234));
    words();
    CALL(SetPseudoRandomGeneratorSeed(g, 0x123456789abcdef));
    words();
    CALL(SetGeneratorOffset(g, 1000003));
    words();
    CALL(GenerateSeeds(g));
    words();
    CALL(SetGeneratorOffset(g, 0));
    CALL(SetStream(g, NULL));
    CALL(SetGeneratorOrdering(g, 0));
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_QUASI_DEFAULT));
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_DEFAULT));
    // In the middle of a round, this makes cuRAND's MTGP32 give stale memory.
    if (strcmp(part, "mtgp32")) CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_LEGACY));
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_SEEDED));
    FILL(GenerateUniform, LONG);
}

// Older versions crash where they have no place for a handle.
static int checks_for_null(void) { return version() >= 10307; }

static void generator(curandRngType_t type) {
    if (checks_for_null()) CALL(CreateGeneratorHost(NULL, type));
    if (create(&g, type)) exit(1);
    CALL(SetPseudoRandomGeneratorSeed(g, 1234));
    every_distribution(0);
    every_distribution(7);
    CALL(SetQuasiRandomGeneratorDimensions(g, 0));
    CALL(SetQuasiRandomGeneratorDimensions(g, DIMENSIONS + 1));
    CALL(SetQuasiRandomGeneratorDimensions(g, 3));
    every_distribution(1);
    every_distribution(LONG);
    odd_parameters();
    setters();
    CALL(DestroyGenerator(g));
}

// The statuses of the last two depend on where the generator is.
static void orderings(curandRngType_t type) {
    if (create(&g, type)) exit(1);
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_LEGACY));
    if (type == CURAND_RNG_PSEUDO_MTGP32) FILL(Generate, LONG);
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_BEST));
#ifndef ON_GPU
    // On a GPU, only cuRAND has this one.
    CALL(SetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_DYNAMIC));
#endif
    CALL(DestroyGenerator(g));
}

static void library(void) {
    int value = -1;
    CALL(GetVersion(&value));
    printf("%s | the version | %d\n", part, value);
    for (int property = 0; property < 4; property++) {
        CALL(GetProperty(property, &value));
        printf("%s | property %d | %d\n", part, property, value);
    }
    printf("%s | an unknown type | %d\n", part, create(&g, 102));
    if (checks_for_null()) printf("%s | no place for the handle | %d\n", part, create(NULL, 102));
    g = NULL;
    every_distribution(0);
    setters();
    CALL(SetQuasiRandomGeneratorDimensions(g, 0));
    CALL(DestroyGenerator(g));
    CALL(DestroyDistribution(NULL));
}

#define TABLE(call, table, rows)                                                  \
    do {                                                                          \
        int status = curand##call;                                                \
        printf("%s | %s | %d | %016llx\n", part, #call, status,                   \
               status ? 0 : hash(table, rows * sizeof *table));                   \
    } while (0)

static void tables(void) {
    curandDirectionVectors32_t *narrow;
    curandDirectionVectors64_t *wide;
    TABLE(GetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6), narrow, DIMENSIONS);
    TABLE(GetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6), wide, DIMENSIONS);
    CALL(GetDirectionVectors32(&narrow, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6));
    CALL(GetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
    CALL(GetDirectionVectors64(&wide, 0));
}

static void scrambled_tables(void) {
    curandDirectionVectors32_t *narrow;
    curandDirectionVectors64_t *wide;
    unsigned int *shifts;
    unsigned long long *wide_shifts;
    TABLE(GetDirectionVectors32(&narrow, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6), narrow, DIMENSIONS);
    TABLE(GetDirectionVectors64(&wide, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6), wide, DIMENSIONS);
    TABLE(GetScrambleConstants32(&shifts), shifts, DIMENSIONS);
    TABLE(GetScrambleConstants64(&wide_shifts), wide_shifts, DIMENSIONS);
}

static const struct {
    const char *name;
    curandRngType_t type;
} TYPES[] = {
    {"default", CURAND_RNG_PSEUDO_DEFAULT},
    {"xorwow", CURAND_RNG_PSEUDO_XORWOW},
    {"mrg32k3a", CURAND_RNG_PSEUDO_MRG32K3A},
    {"mtgp32", CURAND_RNG_PSEUDO_MTGP32},
    {"mt19937", CURAND_RNG_PSEUDO_MT19937},
    {"philox", CURAND_RNG_PSEUDO_PHILOX4_32_10},
    {"quasi_default", CURAND_RNG_QUASI_DEFAULT},
    {"sobol32", CURAND_RNG_QUASI_SOBOL32},
    {"sobol64", CURAND_RNG_QUASI_SOBOL64},
    {"scrambled_sobol32", CURAND_RNG_QUASI_SCRAMBLED_SOBOL32},
    {"scrambled_sobol64", CURAND_RNG_QUASI_SCRAMBLED_SOBOL64},
};

int main(int count, char **arguments) {
#ifdef ON_GPU
    if (cudaMalloc(&out, sizeof copy)) return 1;
#endif
    for (int i = 1; i < count; i++) {
        part = arguments[i];
        if (!strcmp(part, "library")) library();
        if (!strcmp(part, "tables")) tables();
        if (!strcmp(part, "scrambled_tables")) scrambled_tables();
        for (size_t k = 0; k < sizeof TYPES / sizeof *TYPES; k++) {
            if (!strcmp(part, TYPES[k].name)) generator(TYPES[k].type);
            if (!strcmp(part, "orderings") && !strstr(TYPES[k].name, "scrambled")) orderings(TYPES[k].type);
        }
    }
    return 0;
}
