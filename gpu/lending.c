#include "gpu/lending.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <stdio.h>

/* The runtime has no calls for this, and a daemon linked to the driver would not start without one. */
#define DRIVER_CALLS(X)                                                                                      \
    X(cuGetErrorString)                                                                                      \
    X(cuDeviceGetAttribute)                                                                                  \
    X(cuMemGetAllocationGranularity)                                                                         \
    X(cuMemCreate)                                                                                           \
    X(cuMemRelease)                                                                                          \
    X(cuMemAddressReserve)                                                                                   \
    X(cuMemAddressFree)                                                                                      \
    X(cuMemMap)                                                                                              \
    X(cuMemUnmap)                                                                                            \
    X(cuMemSetAccess)                                                                                        \
    X(cuMemExportToShareableHandle)

#define POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a member's name. */
static struct {
    DRIVER_CALLS(POINTER)
} driver;

static const CUmemAllocationProp shareable = {
    .type = CU_MEM_ALLOCATION_TYPE_PINNED,
    .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0},
};

static bool find_call(const char *name, void *pointer)
{
    void *call = NULL;
#if CUDART_VERSION >= 13000
    cudaError_t status = cudaGetDriverEntryPointByVersion(name, &call, 12000, cudaEnableDefault, NULL);
#else
    cudaError_t status = cudaGetDriverEntryPoint(name, &call, cudaEnableDefault, NULL);
#endif
    memcpy(pointer, (const void *)&call, sizeof call);
    return status == cudaSuccess && call;
}

static CUresult map(CUmemGenericAllocationHandle pages, size_t size, CUdeviceptr *address)
{
    const CUmemAccessDesc access = {shareable.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUresult status = driver.cuMemAddressReserve(address, size, 0, 0, 0);
    if (status)
        return status;
    if (!(status = driver.cuMemMap(*address, size, 0, pages, 0)) &&
        (status = driver.cuMemSetAccess(*address, size, &access, 1)))
        driver.cuMemUnmap(*address, size);
    if (status)
        driver.cuMemAddressFree(*address, size);
    return status;
}

static void release(uint8_t *memory, size_t size)
{
    cudaSetDevice(0);
    driver.cuMemUnmap((uintptr_t)memory, size);
    driver.cuMemAddressFree((uintptr_t)memory, size);
}

static uint8_t *obtain(size_t size, int *descriptor, gm_error *err)
{
    CUmemGenericAllocationHandle pages = 0;
    CUdeviceptr address = 0;
    uint8_t *memory = NULL;
    cudaSetDevice(0); /* Gives this thread the context. */
    CUresult status = driver.cuMemCreate(&pages, size, &shareable, 0);
    if (!status) {
        if (!(status = map(pages, size, &address))) {
            memory = (uint8_t *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
            status =
                driver.cuMemExportToShareableHandle(descriptor, pages, shareable.requestedHandleTypes, 0);
        }
        driver.cuMemRelease(pages); /* The mapping holds them from here. */
    }
    if (!status) {
        fcntl(*descriptor, F_SETFD, FD_CLOEXEC);
        return memory;
    }
    if (memory)
        release(memory, size);
    const char *reason = NULL;
    driver.cuGetErrorString(status, &reason);
    gm_fail(err, GM_UNAVAILABLE, "the GPU cannot lend %zu MiB: %s", size >> 20,
            reason ? reason : "an unknown error");
    return NULL;
}

static bool read_uuid(gm_lender *lender)
{
    struct cudaDeviceProp device;
    if (cudaGetDeviceProperties(&device, 0) != cudaSuccess)
        return false;
    char *at = stpcpy(lender->uuid, "GPU");
    for (int i = 0; i < 16; i++) {
        if (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0))
            *at++ = '-';
        at += snprintf(at, 3, "%02x", (unsigned char)device.uuid.bytes[i]);
    }
    return true;
}

#define AND_FOUND(name) &&find_call(#name, (void *)&driver.name)

const gm_lender *gpu_lender(void)
{
    static gm_lender lender = {.obtain = obtain, .release = release};
    int can_share = 0;
    bool ok =
        read_uuid(&lender) DRIVER_CALLS(AND_FOUND) &&
        !driver.cuDeviceGetAttribute(&can_share,
                                     CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 0) &&
        can_share &&
        !driver.cuMemGetAllocationGranularity(&lender.granule, &shareable, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    cudaGetLastError(); /* Else the next launch would be blamed. */
    return ok ? &lender : NULL;
}
