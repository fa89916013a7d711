// Single cases, most of which cuRAND cannot be asked, since it crashes or does not need the answer.
// The argument names a part.

#include <assert.h>
#include <curand.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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
    assert(curandGeneratePoisson(g, words, 2, NAN) == CURAND_STATUS_OUT_OF_RANGE);
    // None of that has moved the stream.
    assert(!curandGenerate(g, words, 2) && words[0] == 0x253d5e15);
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

// The words are cuRAND's.
static void reseeded_twister(void) {
    curandGenerator_t g = on_host(CURAND_RNG_PSEUDO_MTGP32, 0);
    unsigned int words[6], expected[] = {2885157422, 857189105, 2419359599, 862674490};
    assert(!curandGenerate(g, words, 6) && !curandSetPseudoRandomGeneratorSeed(g, 7) && !curandGenerate(g, words, 4));
    assert(!memcmp(words, expected, sizeof expected));
}

// Prints what has changed between versions. None of it depends on the system's math library.
static void oddities(void) {
    unsigned int words[16] = {0};
    curandGenerator_t g = on_host(CURAND_RNG_PSEUDO_PHILOX4_32_10, 1);
    assert(!curandGenerate(g, words, 2) && !curandGenerate(g, words + 2, 1) && !curandGenerate(g, words + 3, 2));
    assert(!curandSetGeneratorOffset(g, 8) && !curandGenerate(g, words + 5, 6) && !curandGenerate(g, words + 11, 1));
    for (int i = 0; i < 12; i++) printf("%x ", words[i]);
    double normal;
    assert(!curandGenerateNormalDouble(on_host(CURAND_RNG_PSEUDO_MTGP32, 1), &normal, 1, 0, 1));
    printf("%s ", (float)normal == normal ? "narrow" : "wide");
}

static _Atomic int fills, is_over;

static void *keep_filling(void *g) {
    static unsigned int words[LEN];
    for (; !is_over; fills++) assert(!curandGenerate(g, words, LEN));
    return NULL;
}

// A child finds the stream after a whole number of the other thread's fills.
static void forks(void) {
    curandGenerator_t g = on_host(CURAND_RNG_PSEUDO_PHILOX4_32_10, 5);
    pthread_t filler;
    assert(!pthread_create(&filler, NULL, keep_filling, g));
    for (int turn = 0; turn < CALLS; turn++) {
        while (fills <= turn) usleep(100);
        pid_t child = fork();
        if (!child) {
            alarm(60);
            curandGenerator_t twin = on_host(CURAND_RNG_PSEUDO_PHILOX4_32_10, 5);
            unsigned int word, expected[2];
            for (int uncounted = 0; uncounted < 2; uncounted++)
                assert(!curandSetGeneratorOffset(twin, (fills + uncounted) * (size_t)LEN) && !curandGenerate(twin, expected + uncounted, 1));
            assert(!curandGenerate(g, &word, 1) && (word == expected[0] || word == expected[1]));
            _exit(curandDestroyGenerator(g));
        }
        int status;
        assert(waitpid(child, &status, 0) == child && !status);
    }
    is_over = 1;
    assert(!pthread_join(filler, NULL));
}

// Prints the version, and the status of making a generator.
static void version(void) {
    curandGenerator_t g;
    int number = 0, patch = 0;
    curandGetVersion(&number);
    curandGetProperty(PATCH_LEVEL, &patch);
    assert(patch == number % 100);
    printf("%d %d ", number, curandCreateGeneratorHost(&g, CURAND_RNG_PSEUDO_XORWOW));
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
    else if (!strcmp(arguments[1], "reseeded_twister")) reseeded_twister();
    else if (!strcmp(arguments[1], "oddities")) oddities();
    else if (!strcmp(arguments[1], "forks")) forks();
    else if (!strcmp(arguments[1], "version")) version();
    else if (!strcmp(arguments[1], "no_driver")) no_driver();
    else if (!strcmp(arguments[1], "no_scramble")) no_scramble();
    else return 1;
    puts("passed");
    return 0;
}
