/* Fails one allocation of the daemon's, cJSON's or SQLite's. The linker's --wrap sends the daemon's here. */
#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/faults/injected.h"

fault_plan *injected;
static sqlite3_mem_methods sqlite_own;

static bool is_due(bool from_pool)
{
    bool due = injected && (from_pool || !injected->only_pools) &&
               __atomic_add_fetch(&injected->allocations, 1, __ATOMIC_RELAXED) == injected->failing;
    errno = due ? ENOMEM : errno;
    return due;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names. */
#define FAILING(type, name, parameters, arguments, failure)                                                  \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters                                                                            \
    {                                                                                                        \
        return is_due(false) ? (failure) : __real_##name arguments;                                          \
    }

FAILING(void *, malloc, (size_t size), (size), NULL)
FAILING(void *, calloc, (size_t count, size_t size), (count, size), NULL)
FAILING(void *, realloc, (void *memory, size_t size), (memory, size), NULL)
FAILING(char *, strdup, (const char *text), (text), NULL)
FAILING(int, vasprintf, (char **text, const char *format, va_list list), (text, format, list), -1)
FAILING(FILE *, open_memstream, (char **text, size_t *size), (text, size), NULL)

gm_block *__real_gm_pool_take(gm_pool *pool, size_t size, gm_error *err);
gm_block *__wrap_gm_pool_take(gm_pool *pool, size_t size, gm_error *err);
gm_block *__wrap_gm_pool_take(gm_pool *pool, size_t size, gm_error *err)
{
    if (!is_due(true))
        return __real_gm_pool_take(pool, size, err);
    gm_out_of_memory(err);
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *sqlite_allocate(int size)
{
    return is_due(false) ? NULL : sqlite_own.xMalloc(size);
}

static void *sqlite_resize(void *memory, int size)
{
    return is_due(false) ? NULL : sqlite_own.xRealloc(memory, size);
}

__attribute__((constructor)) static void read_plan(void)
{
    const char *path = getenv("FAULT_PLAN");
    int handle = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *plan = mmap(NULL, sizeof *injected, PROT_READ | PROT_WRITE, MAP_SHARED, handle, 0);
    if (plan == MAP_FAILED)
        abort();
    close(handle);
    injected = plan;

    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, free});
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
    sqlite3_mem_methods failing = sqlite_own;
    failing.xMalloc = sqlite_allocate;
    failing.xRealloc = sqlite_resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
}
