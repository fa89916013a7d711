// GPU generators on model_driver.c, which aborts if the library breaks a rule. The argument names a part.

#include <assert.h>
#include <curand.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DRIVER(name, ...) ((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_NOW), #name))(__VA_ARGS__)

static const curandRngType_t TYPES[] = {
    CURAND_RNG_PSEUDO_XORWOW,  CURAND_RNG_PSEUDO_MRG32K3A,      CURAND_RNG_PSEUDO_MTGP32,
    CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32,
};

static curandGenerator_t g;
static unsigned int *out;

static cudaStream_t move_to_new_stream(void) {
    cudaStream_t stream;
    assert(!DRIVER(cuStreamCreate, &stream) && !curandSetStream(g, stream));
    return stream;
}

static void fill(void) {
    assert(!curandGenerate(g, out, 1000) && !curandGeneratePoisson(g, out, 1000, 5));
}

static void streams(void) {
    fill();
    for (int i = 0; i < 3; i++) {
        cudaStream_t stream = move_to_new_stream();
        fill();
        DRIVER(cuStreamDestroy_v2, stream);
    }
}

static void capture(void) {
    cudaStream_t stream = move_to_new_stream();
    int before = DRIVER(model_captured);
    DRIVER(model_capture, stream, 1);
    assert(!curandGenerate(g, out, 6000000) && !curandGeneratePoisson(g, out, 1000, 7));
    DRIVER(model_capture, stream, 0);
    assert(DRIVER(model_captured) >= before + 2);
    fill();
}

// A generator is captured when it is new, when it has been used, and when it has been started again.
static void graphs(void) {
    capture();
    capture();
    assert(!curandGenerateSeeds(g));
    capture();
}

static void reset(void) {
    fill();
    DRIVER(model_reset);
    curandGenerator_t stale = g;
    assert(!curandCreateGenerator(&g, CURAND_RNG_PSEUDO_XORWOW) && !DRIVER(cuMemAlloc_v2, &out));
    fill();
    // The stale generator's addresses are others' now. It starts afresh, and frees none of them.
    assert(!curandDestroyGenerator(g));
    g = stale;
    int before = DRIVER(model_allocations);
    fill();
    assert(DRIVER(model_allocations) > before);
}

static void on_each_type(void (*part)(void)) {
    for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++) {
        assert(!curandCreateGenerator(&g, TYPES[i]));
        part();
        int before = DRIVER(model_allocations);
        assert(!curandDestroyGenerator(g) && DRIVER(model_allocations) < before);
    }
}

static void exit_after_the_driver(void) {
    curandDiscreteDistribution_t distribution;
    assert(!curandCreatePoissonDistribution(5, &distribution) && !curandCreateGenerator(&g, TYPES[0]));
    move_to_new_stream();
    fill();
    DRIVER(model_shut_down);
    assert(curandGenerate(g, out, 1000) == CURAND_STATUS_LAUNCH_FAILURE);
    assert(!curandDestroyGenerator(g) && !curandDestroyDistribution(distribution));
}

static void reordered_twister(void) {
    assert(!curandCreateGenerator(&g, CURAND_RNG_PSEUDO_MTGP32));
    fill();
    assert(!curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_LEGACY));
    DRIVER(model_capture, move_to_new_stream(), 1);
    assert(curandGenerate(g, out, 1000) == CURAND_STATUS_LAUNCH_FAILURE && !DRIVER(model_captured));
}

static void dynamic_ordering(void) {
    assert(!curandCreateGenerator(&g, CURAND_RNG_PSEUDO_XORWOW));
    assert(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_DYNAMIC) == CURAND_STATUS_OUT_OF_RANGE);
}

static void child(void) {
    assert(!curandCreateGenerator(&g, TYPES[0]));
    if (!fork()) _exit(curandGenerate(g, out, 1000) != CURAND_STATUS_LAUNCH_FAILURE || curandDestroyGenerator(g));
    int status;
    assert(wait(&status) > 0 && !status);
    fill();
}

static void host_pointer(void) {
    unsigned int word;
    assert(!curandCreateGenerator(&g, TYPES[0]) && curandGenerate(g, &word, 1) == CURAND_STATUS_LAUNCH_FAILURE);
}

int main(int count, char **arguments) {
    assert(count == 2 && !DRIVER(cuMemAlloc_v2, &out));
    if (!strcmp(arguments[1], "streams")) on_each_type(streams);
    else if (!strcmp(arguments[1], "graphs")) on_each_type(graphs);
    else if (!strcmp(arguments[1], "reset")) on_each_type(reset);
    else if (!strcmp(arguments[1], "exit")) exit_after_the_driver();
    else if (!strcmp(arguments[1], "reordered_twister")) reordered_twister();
    else if (!strcmp(arguments[1], "dynamic_ordering")) dynamic_ordering();
    else if (!strcmp(arguments[1], "child")) child();
    else if (!strcmp(arguments[1], "host_pointer")) host_pointer();
    else return 1;
    puts("passed");
    return 0;
}
