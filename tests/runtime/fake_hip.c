// A HIP library for what the test device cannot show: failures on demand, the calls that it was
// sent, several libraries to choose from, and Windows. For one thread only.
//
// FAKE_HIP_VERSION, FAKE_HIP_GPUS and FAKE_HIP_TARGET change what it reports. Each GPU is named
// after the library's path. FAKE_HIP_REPORTS_EXIT and FAKE_HIP_HANGS are for tests of the exit. A call that would corrupt memory in real HIP aborts.
#define _GNU_SOURCE
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define aligned_alloc(alignment, size) _aligned_malloc(size, alignment)
#define aligned_free _aligned_free

// The file that `address` is mapped from, or null.
static const char *file_at(const void *address) {
  static char path[1024];
  HMODULE module;
  if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &module)) return NULL;
  GetModuleFileNameA(module, path, sizeof path);
  return path;
}
#else
#include <dlfcn.h>
#include <unistd.h>
#define aligned_free free

static const char *file_at(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fname : NULL;
}
#endif

#ifndef MAJOR
#define MAJOR 7
#endif

enum { INVALID_VALUE = 1, NOT_FOUND = 500, NOT_READY = 600 };

// What tests read and set, through `fake_state`.
struct {
  const char *failing;  // A function's name, or "*" for all of them.
  int failure, last_error;
  int device_queries, loads, launches, allocations, registrations, streams, pending;
  size_t args_size;
  unsigned char args[512];
} fake_state;

static volatile int is_destroyed;

#define ENTER                                                                        \
  assert(!is_destroyed);                                                             \
  if (fake_state.failing && (*fake_state.failing == '*' || !strcmp(fake_state.failing, __func__))) \
  return fake_state.last_error = fake_state.failure

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

#ifndef _WIN32
// It lasts, so that a call from another thread would meet it.
__attribute__((destructor)) static void destroy(void) {
  if (!setting("FAKE_HIP_REPORTS_EXIT", 0)) return;
  is_destroyed = 1;
  usleep(50000);
  fputs("fake HIP: destroyed\n", stderr);
}
#endif

// Devices

static int current;

int hipRuntimeGetVersion(int *version) { *version = setting("FAKE_HIP_VERSION", MAJOR * 10000000 + 1451831); return 0; }
const char *hipGetErrorName(int error) { return error == 209 ? "hipErrorNoBinaryForGpu" : "hipErrorUnknown"; }
int hipGetLastError(void) { int error = fake_state.last_error; fake_state.last_error = 0; return error; }
int hipInit(unsigned flags) { return 0; }
int hipGetDeviceCount(int *count) { *count = setting("FAKE_HIP_GPUS", 1); return *count ? 0 : 100; }
int hipGetDevice(int *device) { ENTER; fake_state.device_queries++; *device = current; return 0; }
int hipSetDevice(int device) { ENTER; fake_state.device_queries++; current = device; return 0; }
int hipDeviceTotalMem(size_t *size, int device) { *size = 1 << 30; return 0; }
int hipDeviceGetPCIBusId(char *text, int len, int device) { snprintf(text, len, "0000:0%d:00.0", device); return 0; }
int hipDeviceGetAttribute(int *value, int attribute, int device) { *value = attribute == 74 ? 65536 : 1024; return 0; }

static int describe(char *properties, size_t size, size_t target_offset, const char *target) {
  memset(properties, 0x55, size);
  snprintf(properties, 256, "%s", file_at(&current));
  snprintf(properties + target_offset, 256, "%s", getenv("FAKE_HIP_TARGET") ?: target);
  return 0;
}

// The two report different targets, to show which was called.
int hipGetDeviceProperties(char *properties, int device) { return describe(properties, 792, 396, "gfx90a:sramecc+:xnack-"); }
#if MAJOR >= 6
int hipGetDevicePropertiesR0600(char *properties, int device) { return describe(properties, 1472, 1160, "gfx1100"); }
#endif

// Streams. Work is only done when the host waits.

static struct { void *to; const void *from; size_t size; } queue[64];

static int enqueue(void *to, const void *from, size_t size) {
  assert(fake_state.pending < 64);
  queue[fake_state.pending++] = (typeof(*queue)){to, from, size};
  return 0;
}

static int finish(void) {
  for (int i = 0; i < fake_state.pending; i++) {
    if (queue[i].from) memcpy(queue[i].to, queue[i].from, queue[i].size);
    else if (queue[i].to) memset(queue[i].to, 0, queue[i].size);
  }
  fake_state.pending = 0;
  return 0;
}

int hipStreamCreateWithFlags(int **stream, unsigned flags) {
  ENTER;
  fake_state.streams++;
  *stream = malloc(sizeof(int));
  **stream = current;
  return 0;
}
int hipStreamDestroy(int *stream) { ENTER; fake_state.streams--; *stream = -1; return 0; }
int hipStreamSynchronize(int *stream) { ENTER; assert(!stream || *stream >= 0); return finish(); }
int hipStreamIsCapturing(int *stream, int *status) { ENTER; *status = 0; return 0; }
int hipStreamWaitEvent(int *stream, void *event, unsigned flags) { ENTER; return 0; }
int hipEventCreate(void **event) { ENTER; *event = &current; return 0; }
int hipEventDestroy(void *event) { ENTER; return 0; }
int hipEventRecord(void *event, int *stream) { ENTER; return 0; }
int hipEventQuery(void *event) { ENTER; return fake_state.pending ? NOT_READY : 0; }
int hipEventSynchronize(void *event) {
  ENTER;
#ifndef _WIN32
  if (setting("FAKE_HIP_HANGS", 0)) {
    // The end of its output tells the test that the call has begun.
    close(STDOUT_FILENO);
    for (;;) pause();
  }
#endif
  return finish();
}
int hipEventElapsedTime(float *milliseconds, void *start, void *end) { *milliseconds = 1.5; return hipEventQuery(end); }

// Memory

static int allocate(void **memory, size_t size) {
  fake_state.allocations++;
  *memory = memset(aligned_alloc(256, (size + 255) & ~255ull), 0xa5, size);
  return 0;
}

static int release(void *memory) {
  assert(!fake_state.pending);
  fake_state.allocations--;
  aligned_free(memory);
  return 0;
}

int hipMalloc(void **memory, size_t size) { ENTER; return allocate(memory, size); }
int hipFree(void *memory) { ENTER; return release(memory); }
int hipHostMalloc(void **memory, size_t size, unsigned flags) { ENTER; return allocate(memory, size); }
int hipHostFree(void *memory) { ENTER; return release(memory); }
int hipMemcpyAsync(void *to, const void *from, size_t size, int kind, int *stream) { ENTER; return enqueue(to, from, size); }
int hipMemcpyWithStream(void *to, const void *from, size_t size, int kind, int *stream) { ENTER; enqueue(to, from, size); return finish(); }
int hipMemsetAsync(void *to, int byte, size_t size, int *stream) { ENTER; assert(!byte); return enqueue(to, NULL, size); }

static struct { uintptr_t start, end; } registered[64];

int hipHostRegister(uintptr_t start, size_t size, unsigned flags) {
  ENTER;
  assert(fake_state.registrations < 64);
  for (int i = 0; i < fake_state.registrations; i++)
    assert(start + size <= registered[i].start || registered[i].end <= start);
  registered[fake_state.registrations++] = (typeof(*registered)){start, start + size};
  return 0;
}

int hipHostUnregister(uintptr_t start) {
  ENTER;
  for (int i = 0; i < fake_state.registrations; i++) {
    if (registered[i].start != start) continue;
    registered[i] = registered[--fake_state.registrations];
    return 0;
  }
  abort();
}

int hipHostGetDevicePointer(void **mapped, void *host, unsigned flags) { ENTER; *mapped = host; return 0; }

// Modules

int hipModuleLoadData(const void **module, const void *image) {
  ENTER;
  assert((uintptr_t)image % 8 == 0 && !memcmp(image, "\177ELF", 4));
  // HIP 6 reopens the file that an image is mapped from.
  assert(!file_at(image));
  fake_state.loads++;
  *module = image;
  return 0;
}
int hipModuleGetFunction(uintptr_t *function, void *module, const char *name) { ENTER; *function = 1; return 0; }
int hipModuleGetGlobal(void **address, size_t *size, void *module, const char *name) { return fake_state.last_error = NOT_FOUND; }

int hipModuleLaunchKernel(uintptr_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                          unsigned block_y, unsigned block_z, unsigned lds, int *stream, void **params, void **extra) {
  ENTER;
  if (params || !extra || extra[0] != (void *)1 || extra[2] != (void *)2 || extra[4] != (void *)3) return INVALID_VALUE;
  size_t size = *(size_t *)extra[3];
  assert(size <= sizeof fake_state.args);
  memcpy(fake_state.args, extra[1], fake_state.args_size = size);
  fake_state.launches++;
  return fake_state.pending ? 0 : enqueue(NULL, NULL, 0);
}
