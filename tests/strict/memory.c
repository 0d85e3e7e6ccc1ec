#include "tests/strict/memory.h"

#include <sys/mman.h>
#include <unistd.h>

enum { IDLE_LIMIT = 256 << 20 };

/* A protection key shuts pages to one thread while another works on them, which mprotect cannot. */
static int key = -1;

/* Before there are other threads, as each starts with the rights of its maker. */
__attribute__((constructor)) static void claim_key(void)
{
    key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
}

bool strict_guards_memory(void)
{
    return key >= 0;
}

bool strict_allow_access(bool allowed)
{
    if (key < 0)
        return true;
    bool before = pkey_get(key) == 0;
    pkey_set(key, allowed ? 0 : PKEY_DISABLE_ACCESS);
    return before;
}

void strict_poison(void *memory, size_t size)
{
    bool before = strict_allow_access(true);
    memset(memory, STRICT_POISON, size);
    strict_allow_access(before);
}

static void *obtain_host(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memset(memory, STRICT_POISON, size);
}

static void release(void *memory, size_t size)
{
    munmap(memory, size);
}

static void *shut_away(void *memory, size_t size)
{
    if (!memory || key < 0 || pkey_mprotect(memory, size, PROT_READ | PROT_WRITE, key) == 0)
        return memory;
    release(memory, size);
    return NULL;
}

static void *obtain_device(size_t size)
{
    return shut_away(obtain_host(size), size);
}

static uint8_t *obtain_loan(size_t size, int *descriptor, gm_error *err)
{
    int file = *descriptor = memfd_create("strict", MFD_CLOEXEC);
    void *memory = file < 0 || ftruncate(file, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED && shut_away(memset(memory, STRICT_POISON, size), size))
        return memory;
    close(file);
    gm_out_of_memory(err);
    return NULL;
}

static void release_loan(uint8_t *memory, size_t size)
{
    release(memory, size);
}

const gm_lender strict_lender = {"GPU-00010203-0405-0607-0809-0a0b0c0d0e0f", 2 << 20, obtain_loan,
                                 release_loan};

gm_memory_source strict_memory_source(gm_memory_kind kind)
{
    return (gm_memory_source){.obtain = kind == GM_HOST_MEMORY ? obtain_host : obtain_device,
                              .release = release,
                              .kind = kind,
                              .idle_limit = IDLE_LIMIT};
}

__typeof__(gm_block_release) __real_gm_block_release, __wrap_gm_block_release;

/* At once, as the pool may hand the block to another queue before any waiting work has run. */
void __wrap_gm_block_release(gm_block *block)
{
    if (block && gm_pool_source(block->pool)->release == release &&
        __atomic_load_n(&block->holders, __ATOMIC_ACQUIRE) == 1)
        strict_poison(block->memory, block->size);
    __real_gm_block_release(block);
}
