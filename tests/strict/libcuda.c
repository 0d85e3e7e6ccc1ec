/* The calls of NVIDIA's driver that the Python client makes, for a machine with no GPU. Device 1 is the
 * strict backend's, and device 0 is another.
 *
 * A device's addresses fault on the host. A copy on a stream is made only when that is waited for. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    OK,
    INVALID_VALUE,
    OUT_OF_MEMORY,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    DEVICES = 2,
    MOST_COPIES = 64
};
#define FAR (1ULL << 60)

static _Thread_local int contexts;
static _Thread_local struct {
    uint64_t to, from;
    size_t size;
} copies[MOST_COPIES];
static _Thread_local int copy_count;

static void *near(uint64_t address)
{
    return (void *)(address ^ FAR); /* NOLINT(performance-no-int-to-ptr) */
}

static int reserve(uint64_t *address, size_t size, int protection)
{
    void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *address = (uint64_t)memory ^ FAR;
    return memory == MAP_FAILED ? OUT_OF_MEMORY : OK;
}

static int checked(bool ok)
{
    return !contexts ? INVALID_CONTEXT : ok ? OK : INVALID_VALUE;
}

/* Only ctypes calls these, so nothing declares them. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

int cuInit(unsigned flags)
{
    return flags ? INVALID_VALUE : OK;
}

int cuGetErrorString(int status, const char **text)
{
    *text = status == OUT_OF_MEMORY ? "out of memory" : "invalid argument";
    return OK;
}

int cuDeviceGetCount(int *count)
{
    *count = DEVICES;
    return OK;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return ordinal < DEVICES ? OK : INVALID_DEVICE;
}

int cuDeviceGetUuid_v2(uint8_t uuid[16], int device)
{
    for (int i = 0; i < 16; i++)
        uuid[i] = (uint8_t)(i * device);
    return OK;
}

int cuDevicePrimaryCtxRetain(uint64_t *context, int device)
{
    *context = FAR + (uint64_t)device;
    return OK;
}

int cuCtxPushCurrent_v2(uint64_t context)
{
    contexts++;
    return checked(context - FAR < DEVICES);
}

int cuCtxPopCurrent_v2(const void *context)
{
    int status = checked(!context);
    contexts--;
    return status;
}

int cuCtxSynchronize(void)
{
    for (int i = 0; i < copy_count; i++)
        memcpy(near(copies[i].to), near(copies[i].from), copies[i].size);
    copy_count = 0;
    return checked(true);
}

int cuStreamCreate(uint64_t *stream, unsigned flags)
{
    *stream = FAR;
    return checked(flags == 1);
}

int cuStreamSynchronize(uint64_t stream)
{
    return stream ? cuCtxSynchronize() : INVALID_VALUE;
}

int cuMemcpyDtoDAsync_v2(uint64_t to, uint64_t from, size_t size, uint64_t stream)
{
    if (copy_count == MOST_COPIES)
        return OUT_OF_MEMORY;
    copies[copy_count].to = to;
    copies[copy_count].from = from;
    copies[copy_count++].size = size;
    return checked(stream);
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size)
{
    return checked(memcpy(near(to), from, size));
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size)
{
    return checked(memcpy(to, near(from), size));
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    void *memory = size ? malloc(size) : NULL;
    *address = (uint64_t)memory ^ FAR;
    return checked(memory); /* NOLINT(clang-analyzer-unix.Malloc): the address holds it. */
}

int cuMemFree_v2(uint64_t address)
{
    free(near(address));
    return checked(true);
}

int cuMemImportFromShareableHandle(uint64_t *handle, uint64_t descriptor, int type)
{
    int own = dup((int)descriptor);
    *handle = (uint64_t)own;
    return checked(own >= 0 && type == 1);
}

int cuMemRelease(uint64_t handle)
{
    return checked(close((int)handle) == 0);
}

int cuMemAddressReserve(uint64_t *address, size_t size, size_t alignment, uint64_t wish, uint64_t flags)
{
    return alignment || wish || flags ? INVALID_VALUE : reserve(address, size, PROT_NONE);
}

int cuMemAddressFree(uint64_t address, size_t size)
{
    return checked(munmap(near(address), size) == 0);
}

int cuMemMap(uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags)
{
    return checked(!offset && !flags && (off_t)size == lseek((int)handle, 0, SEEK_END) &&
                   mmap(near(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, 0) !=
                       MAP_FAILED);
}

int cuMemUnmap(uint64_t address, size_t size)
{
    return checked(mprotect(near(address), size, PROT_NONE) == 0);
}

int cuMemSetAccess(uint64_t address, size_t size, const int access[3], size_t count)
{
    return checked(count == 1 && access[0] == 1 && access[1] == 1 && access[2] == 3 &&
                   mprotect(near(address), size, PROT_READ | PROT_WRITE) == 0);
}
