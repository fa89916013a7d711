// What cuRAND cannot be asked, since it crashes or does not need the answer. The argument names a part.

#include <assert.h>
#include <curand.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 6, LEN = 1 << 17, CALLS = 20 };

static curandGenerator_t on_host(curandRngType_t type, unsigned long long seed) {
    curandGenerator_t g;
    assert(!curandCreateGeneratorHost(&g, type) && !curandSetPseudoRandomGeneratorSeed(g, seed));
    return g;
}

static void nulls(void) {
    curandGenerator_t g = on_host(CURAND_RNG_PSEUDO_XORWOW, 1234);
    curandStatus_t statuses[] = {
        curandCreateGenerator(NULL, CURAND_RNG_PSEUDO_XORWOW),
        curandGetVersion(NULL),
        curandGetProperty(MAJOR_VERSION, NULL),
        curandGenerate(g, NULL, 2),
        curandGenerateNormalDouble(g, NULL, 2, 0, 1),
        curandGeneratePoisson(g, NULL, 2, 5),
        curandCreatePoissonDistribution(5, NULL),
        curandGetDirectionVectors32(NULL, CURAND_DIRECTION_VECTORS_32_JOEKUO6),
        curandGetDirectionVectors64(NULL, CURAND_DIRECTION_VECTORS_64_JOEKUO6),
        curandGetScrambleConstants32(NULL),
        curandGetScrambleConstants64(NULL),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        assert(statuses[i] == CURAND_STATUS_NOT_INITIALIZED);
    unsigned int words[2];
    assert(curandGenerate(g, words, (size_t)-1) == CURAND_STATUS_OUT_OF_RANGE);
    // None of that has moved the stream.
    assert(!curandGenerate(g, words, 2) && words[0] == 0x253d5e15);
    assert(!curandGeneratePoisson(g, words, 2, NAN) && !words[0] && !words[1]);
}

static void *normals(void *seed) {
    curandGenerator_t g = on_host((size_t)seed % 2 ? CURAND_RNG_PSEUDO_XORWOW : CURAND_RNG_PSEUDO_PHILOX4_32_10, (size_t)seed);
    float *values = malloc(CALLS * LEN * sizeof *values);
    for (int call = 0; call < CALLS; call++) assert(!curandGenerateNormal(g, values + call * LEN, LEN, 0, 1));
    assert(!curandDestroyGenerator(g));
    return values;
}

static void threads(void) {
    pthread_t running[THREADS];
    void *together[THREADS];
    for (size_t i = 0; i < THREADS; i++) assert(!pthread_create(&running[i], NULL, normals, (void *)i));
    for (size_t i = 0; i < THREADS; i++) assert(!pthread_join(running[i], &together[i]));
    for (size_t i = 0; i < THREADS; i++) assert(!memcmp(together[i], normals((void *)i), CALLS * LEN * sizeof(float)));
}

// These are cuRAND's statuses on a machine without a driver.
static void no_driver(void) {
    curandGenerator_t g;
    curandDiscreteDistribution_t distribution;
    assert(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_XORWOW) == CURAND_STATUS_INITIALIZATION_FAILED);
    assert(curandCreatePoissonDistribution(5, &distribution) == CURAND_STATUS_PREEXISTING_FAILURE);
    nulls();
}

static void no_scramble(void) {
    curandGenerator_t g;
    curandDirectionVectors32_t *vectors;
    unsigned long long *constants;
    assert(curandCreateGeneratorHost(&g, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32) == CURAND_STATUS_INITIALIZATION_FAILED);
    assert(curandGetDirectionVectors32(&vectors, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6) == CURAND_STATUS_INITIALIZATION_FAILED);
    assert(curandGetScrambleConstants64(&constants) == CURAND_STATUS_INITIALIZATION_FAILED);
    assert(!curandCreateGeneratorHost(&g, CURAND_RNG_QUASI_SOBOL32));
}

int main(int count, char **arguments) {
    assert(count == 2);
    if (!strcmp(arguments[1], "nulls")) nulls();
    else if (!strcmp(arguments[1], "threads")) threads();
    else if (!strcmp(arguments[1], "no_driver")) no_driver();
    else if (!strcmp(arguments[1], "no_scramble")) no_scramble();
    else return 1;
    puts("passed");
    return 0;
}
