// A CUDA C++ program on cuRAND: streams, threads, contexts, graphs, kinds of memory, and a kernel of its own.
// The argument names a part. Each prints hashes of its outputs, but `times` prints microseconds.

#include <cuda.h>
#include <curand_kernel.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define MUST(call)                                                  \
    do {                                                            \
        if (int status = (call)) {                                  \
            fprintf(stderr, "%s failed with %d\n", #call, status);  \
            _Exit(1);                                               \
        }                                                           \
    } while (0)

const std::map<std::string, curandRngType_t> TYPES = {
    {"xorwow", CURAND_RNG_PSEUDO_XORWOW},   {"mrg32k3a", CURAND_RNG_PSEUDO_MRG32K3A},
    {"mtgp32", CURAND_RNG_PSEUDO_MTGP32},   {"mt19937", CURAND_RNG_PSEUDO_MT19937},
    {"sobol32", CURAND_RNG_QUASI_SOBOL32},  {"philox", CURAND_RNG_PSEUDO_PHILOX4_32_10},
};
constexpr size_t SHORT = 1002, LONG = 6000000;

template <class T> T *allocate(size_t len) {
    T *memory;
    MUST(cudaMalloc(&memory, len * sizeof(T)));
    return memory;
}

cudaStream_t new_stream() {
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

curandGenerator_t generator(curandRngType_t type, cudaStream_t stream = nullptr) {
    curandGenerator_t g;
    MUST(curandCreateGenerator(&g, type));
    if (type < CURAND_RNG_QUASI_DEFAULT) MUST(curandSetPseudoRandomGeneratorSeed(g, 1234));
    MUST(curandSetStream(g, stream));
    return g;
}

// Waits for all work, then prints a hash of `len` words.
void show(const std::string &label, const void *memory, size_t len) {
    std::vector<unsigned> words(len);
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(words.data(), memory, 4 * len, cudaMemcpyDefault));
    unsigned long long hash = 0xcbf29ce484222325;
    for (unsigned word : words) hash = (hash ^ word) * 0x100000001b3;
    printf("%s | %08x | %016llx\n", label.c_str(), words[0], hash);
}

__global__ void add(float *sums, const float *values, size_t len) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < len) sums[i] += values[i];
}

// One generator goes back and forth between two streams, each of which adds up its own values.
void two_streams() {
    for (auto &[name, type] : TYPES) {
        cudaStream_t streams[] = {new_stream(), new_stream()};
        float *values = allocate<float>(2 * LONG), *sums = allocate<float>(2 * LONG);
        MUST(cudaMemset(sums, 0, 2 * LONG * sizeof(float)));
        MUST(cudaDeviceSynchronize());
        cudaEvent_t generated;
        MUST(cudaEventCreate(&generated));
        curandGenerator_t g = generator(type);
        for (int turn = 0; turn < 8; turn++) {
            cudaStream_t stream = streams[turn % 2];
            size_t start = turn % 2 * LONG, len = turn % 3 ? LONG : SHORT;
            // cuRAND leaves it to its caller to order the two.
            MUST(cudaStreamWaitEvent(stream, generated));
            MUST(curandSetStream(g, stream));
            MUST(turn < 4 ? curandGenerateNormal(g, values + start, len, 0, 1) : curandGenerateUniform(g, values + start, len));
            MUST(cudaEventRecord(generated, stream));
            add<<<len / 256 + 1, 256, 0, stream>>>(sums + start, values + start, len);
        }
        show(name + " on two streams", sums, 2 * LONG);

        MUST(cudaStreamDestroy(streams[1]));
        for (cudaStream_t stream : {cudaStreamPerThread, cudaStreamLegacy, streams[0]}) {
            MUST(curandSetStream(g, stream));
            MUST(curandGenerateUniform(g, values, SHORT));
            show(name + " after its stream was destroyed", values, SHORT);
        }
        MUST(cudaStreamDestroy(streams[0]));
        MUST(curandDestroyGenerator(g));
    }
}

void threads() {
    std::map<std::string, float *> outputs;
    std::vector<std::thread> running;
    for (auto &[name, type] : TYPES) {
        // The thread has no context until cuRAND gives it one.
        running.emplace_back([type = type, out = outputs[name] = allocate<float>(50 * SHORT)] {
            curandGenerator_t g = generator(type, cudaStreamPerThread);
            for (int call = 0; call < 50; call++) MUST(curandGenerateNormal(g, out + call * SHORT, SHORT, 0, 1));
            MUST(cudaStreamSynchronize(cudaStreamPerThread));
            MUST(curandDestroyGenerator(g));
        });
    }
    for (auto &thread : running) thread.join();
    for (auto &[name, out] : outputs) show(name + " beside other threads", out, 50 * SHORT);
}

void contexts() {
    curandGenerator_t g = generator(CURAND_RNG_PSEUDO_XORWOW);
    auto fill = [&](const char *label) {
        float *out = allocate<float>(SHORT);
        MUST(curandGenerateUniform(g, out, SHORT));
        show(label, out, SHORT);
    };
    MUST(cudaDeviceReset());
    fill("after a reset");
    CUcontext own;
    MUST(cuCtxCreate(&own, nullptr, 0, 0));
    fill("in another context");
    MUST(curandDestroyGenerator(g));
}

__device__ float variable[SHORT];

void *mapped_by_hand() {
    CUmemAllocationProp kind = {};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle pages;
    CUdeviceptr address;
    size_t size;
    MUST(cuMemGetAllocationGranularity(&size, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(cuMemCreate(&pages, size, &kind, 0));
    MUST(cuMemAddressReserve(&address, size, 0, 0, 0));
    MUST(cuMemMap(address, size, 0, pages, 0));
    MUST(cuMemSetAccess(address, size, &access, 1));
    return (void *)address;
}

void memory() {
    constexpr size_t BYTES = 1 << 16;
    std::map<std::string, void *> kinds;
    MUST(cudaMallocManaged(&kinds["managed"], BYTES));
    MUST(cudaMallocAsync(&kinds["pooled"], BYTES, nullptr));
    MUST(cudaHostAlloc(&kinds["page-locked"], BYTES, cudaHostAllocMapped));
    void *host = aligned_alloc(BYTES, BYTES);
    MUST(cudaHostRegister(host, BYTES, cudaHostRegisterMapped));
    MUST(cudaHostGetDevicePointer(&kinds["registered"], host, 0));
    MUST(cudaGetSymbolAddress(&kinds["a variable"], variable));
    kinds["mapped by hand"] = mapped_by_hand();
    for (curandRngType_t type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
        curandGenerator_t g = generator(type);
        for (auto &[name, out] : kinds) {
            MUST(curandGenerateNormal(g, (float *)out, SHORT, 0, 1));
            show(name, out, SHORT);
        }
    }
}

void graphs() {
    unsigned *out = allocate<unsigned>(LONG + 4 * SHORT);
    cudaStream_t stream = new_stream();
    for (auto &[name, type] : TYPES) {
        auto replay = [&, &name = name, type = type](const std::string &what, size_t len, bool only_seeds, auto fill) {
            std::string label = name + ", " + what + ", ";
            curandGenerator_t g = generator(type, stream);
            if (only_seeds) MUST(curandGenerateSeeds(g));
            else fill(g);
            cudaGraph_t graph;
            cudaGraphExec_t runnable;
            MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            fill(g);
            MUST(cudaStreamEndCapture(stream, &graph));
            MUST(cudaGraphInstantiate(&runnable, graph));
            for (int turn = 0; turn < 4; turn++) {
                if (turn == 2) fill(g);
                else MUST(cudaGraphLaunch(runnable, stream));
                show(label + (turn == 2 ? "a fill between replays" : "a replay"), out, len);
            }
            if (only_seeds && type < CURAND_RNG_QUASI_DEFAULT) {
                MUST(curandSetPseudoRandomGeneratorSeed(g, 99));
                printf("%san offset of 0 | %d\n", label.c_str(), curandSetGeneratorOffset(g, 0));
                MUST(curandGenerateSeeds(g));
                MUST(cudaGraphLaunch(runnable, stream));
                show(label + "a replay with a new seed", out, len);
            }
            MUST(curandDestroyGenerator(g));
        };
        for (size_t len : {SHORT, LONG}) {
            auto words = [&](curandGenerator_t g) { MUST(curandGenerate(g, out, len)); };
            replay(std::to_string(len) + " words", len, false, words);
            replay(std::to_string(len) + " words after the seeds", len, true, words);
        }
        replay("three types", 4 * SHORT, false, [&](curandGenerator_t g) {
            MUST(curandGenerateNormalDouble(g, (double *)out, SHORT, 0, 1));
            MUST(curandGeneratePoisson(g, out + 2 * SHORT, SHORT, 5));
            MUST(curandGenerateUniform(g, (float *)out + 3 * SHORT, SHORT));
        });
    }
}

__global__ void draw_counts(unsigned *out, curandDiscreteDistribution_t distribution) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1234, thread, 0, &state);
    uint4 four = curand_discrete4(&state, distribution);
    out += 5 * thread;
    out[0] = four.x, out[1] = four.y, out[2] = four.z, out[3] = four.w;
    out[4] = curand_discrete(&state, distribution);
}

void discrete() {
    unsigned *out = allocate<unsigned>(5 << 20);
    for (double rate : {0.001, 0.5, 10.0, 1000.0, 1999.99, 2000.0, 400000.0}) {
        curandDiscreteDistribution_t distribution;
        MUST(curandCreatePoissonDistribution(rate, &distribution));
        draw_counts<<<1 << 12, 1 << 8>>>(out, distribution);
        show("curand_discrete at " + std::to_string(rate), out, 5 << 20);
        MUST(curandDestroyDistribution(distribution));
    }
    for (double rate : {-1.0, 0.0, 400001.0}) {
        curandDiscreteDistribution_t distribution;
        printf("a distribution at %g | %d\n", rate, curandCreatePoissonDistribution(rate, &distribution));
    }
}

void late_exit() {
    static curandGenerator_t g;
    // This comes before the driver starts, so it runs after the driver has shut down.
    atexit([] { printf("destroyed at exit | %d\n", curandDestroyGenerator(g)); });
    g = generator(CURAND_RNG_PSEUDO_XORWOW, new_stream());
    MUST(curandGenerateUniform(g, allocate<float>(LONG), LONG));
}

template <class Work> double microseconds(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    MUST(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

void times() {
    float *out = allocate<float>(size_t(2) << 28);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    double first = microseconds([&] { MUST(curandGenerateNormal(generator(CURAND_RNG_PSEUDO_XORWOW), out, 1 << 20, 0, 1)); });
    printf("the first generator and its first normals | 2^20 | %f\n", first);
    auto time = [](const std::string &label, auto work) {
        for (auto [power, calls] : {std::pair{10, 200}, {20, 200}, {28, 1}}) {
            std::vector<double> times;
            for (int batch = 0; batch < 18; batch++) {
                double took = microseconds([&, power = power, calls = calls] {
                    for (int call = 0; call < calls; call++) work(size_t(1) << power);
                });
                if (batch >= 3) times.push_back(took / calls);
            }
            std::sort(times.begin(), times.end());
            printf("%s | 2^%d | %f\n", label.c_str(), power, times[times.size() / 2]);
        }
    };
    for (auto [name, type] : {std::pair{"XORWOW", CURAND_RNG_PSEUDO_XORWOW}, {"Philox", CURAND_RNG_PSEUDO_PHILOX4_32_10}}) {
        curandGenerator_t g = generator(type), pair[] = {generator(type, streams[0]), generator(type, streams[1])};
        time(std::string(name) + " normals, default stream", [&](size_t len) { MUST(curandGenerateNormal(g, out, len, 0, 1)); });
        time(std::string(name) + " normals, a fill on each of two streams", [&](size_t len) {
            for (int i : {0, 1}) MUST(curandGenerateNormal(pair[i], out + i * len, len, 0, 1));
        });
    }
}

int main(int count, char **arguments) {
    const std::map<std::string, void (*)()> parts = {
        {"two_streams", two_streams}, {"threads", threads},   {"contexts", contexts}, {"memory", memory},
        {"graphs", graphs},           {"discrete", discrete}, {"exit", late_exit},    {"times", times},
    };
    setvbuf(stdout, nullptr, _IOLBF, 0);
    parts.at(count > 1 ? arguments[1] : "")();
}
