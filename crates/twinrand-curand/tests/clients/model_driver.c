// A model of the CUDA driver that runs no kernels, and aborts where the real one would misbehave: on a dead
// stream, event or allocation, on an upload or a wait in a capture, and on work that could overtake earlier work.
// It has one context and serves one generator at a time.

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { MOST = 4096, DEINITIALIZED = 4, CONTEXT_IS_DESTROYED = 709, CONTEXT = 8, SPACING = 1 << 28 };

// A stream or an event. `behind` is the number of the latest work that it is known to follow.
typedef struct { int is_live, is_capturing, behind, context_life; } Queue;

static Queue default_stream = {.is_live = 1};
static int work, finished, captured, context_life, is_reset, is_shut_down;
static uint64_t serials[MOST], last_serial;

// For the test.
int model_captured(void) { return captured; }
void model_capture(Queue *stream, int is_on) { stream->is_capturing = is_on; }
void model_shut_down(void) { is_shut_down = 1; }
int model_allocations(void) {
    int count = 0;
    for (int i = 0; i < MOST; i++) count += serials[i] != 0;
    return count;
}
void model_reset(void) {
    for (int i = 0; i < MOST; i++) serials[i] = 0;
    finished = work, is_reset = 1, context_life++;
}

static Queue *live(Queue *queue) {
    assert(!queue || (queue->is_live && queue->context_life == context_life));
    return queue ? queue : &default_stream;
}

static Queue *outside_capture(Queue *stream) {
    assert(!live(stream)->is_capturing);
    return live(stream);
}

static void enqueue(Queue *stream) {
    stream = live(stream);
    if (stream->is_capturing) {
        captured++;
    } else {
        assert(stream->behind == work || finished == work);
        stream->behind = ++work;
    }
}

static Queue *create(void) {
    Queue *queue = calloc(1, sizeof *queue);
    *queue = (Queue){.is_live = 1, .context_life = context_life};
    return queue;
}

static void follow(int *behind, int earlier) {
    if (earlier > *behind) *behind = earlier;
}

#define CALL(name, parameters, ...)             \
    int name parameters {                       \
        if (is_shut_down) return DEINITIALIZED; \
        __VA_ARGS__;                            \
        return 0;                               \
    }

CALL(cuInit, (void), )
CALL(cuDriverGetVersion, (int *version), *version = 13000)
CALL(cuDeviceGetCount, (int *count), *count = 1)
CALL(cuDeviceGetName, (void), )
// 75 is the compute capability, and 88 says whether the GPU reaches the host's memory.
CALL(cuDeviceGetAttribute, (int *value, int which), *value = which == 75 ? 9 : which == 88 ? 0 : 128)
CALL(cuDevicePrimaryCtxRetain, (size_t *context), *context = CONTEXT, is_reset = 0)
CALL(cuCtxGetCurrent, (size_t *context), *context = CONTEXT)
CALL(cuCtxGetDevice, (int *device), if (is_reset) return CONTEXT_IS_DESTROYED; *device = 0)
CALL(cuThreadExchangeStreamCaptureMode, (void), )
CALL(cuModuleLoadData, (void), )
CALL(cuModuleGetFunction, (void), )

CALL(cuStreamCreate, (Queue **stream), *stream = create())
CALL(cuStreamDestroy_v2, (Queue *stream), live(stream)->is_live = 0)
CALL(cuStreamGetCtx, (Queue *stream, size_t *context), live(stream), *context = CONTEXT)
CALL(cuStreamIsCapturing, (Queue *stream, int *status), *status = live(stream)->is_capturing)
CALL(cuStreamSynchronize, (Queue *stream), follow(&finished, outside_capture(stream)->behind))
CALL(cuStreamWaitEvent, (Queue *stream, Queue *event), follow(&outside_capture(stream)->behind, live(event)->behind))
CALL(cuEventCreate, (Queue **event), *event = create())
CALL(cuEventDestroy_v2, (Queue *event), live(event)->is_live = 0)
CALL(cuEventRecord, (Queue *event, Queue *stream), live(event)->behind = outside_capture(stream)->behind)
CALL(cuEventQuery, (Queue *event), live(event))

// As in the real driver, an address that is free is soon given out again.
CALL(cuMemAlloc_v2, (size_t *address),
     size_t slot = 1;
     while (serials[slot]) slot++;
     serials[slot] = ++last_serial, *address = slot * SPACING)
CALL(cuMemFree_v2, (size_t address), assert(serials[address / SPACING] && finished == work); serials[address / SPACING] = 0)
// The back end asks for the context, the memory's type and its serial number first.
CALL(cuPointerGetAttributes, (int count, int *which, void **values, size_t address),
     uint64_t serial = address / SPACING < MOST ? serials[address / SPACING] : 0;
     *(size_t *)values[0] = CONTEXT, *(int *)values[1] = serial != 0, *(uint64_t *)values[2] = serial)

// A constant table is uploaded on a stream of its own, to new memory, so an upload need follow nothing.
CALL(cuMemcpyHtoDAsync_v2, (size_t to, void *from, size_t bytes, Queue *stream), outside_capture(stream))
CALL(cuMemcpyDtoDAsync_v2, (size_t to, size_t from, size_t bytes, Queue *stream), enqueue(stream))
CALL(cuMemsetD8Async, (size_t to, char value, size_t bytes, Queue *stream), enqueue(stream))
CALL(cuLaunchKernel, (void *kernel, int x, int y, int z, int i, int j, int k, int shared, Queue *stream), enqueue(stream))
