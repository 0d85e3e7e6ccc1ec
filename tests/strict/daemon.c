/* Makes gridmapd_strict: the daemon, whose `--backend cpu` is the strict backend. */
#include "cpu/backend.h"
#include "tests/strict/backend.h"

__typeof__(gm_cpu_open) __real_gm_cpu_open, __wrap_gm_cpu_open;

gm_backend *__wrap_gm_cpu_open(GM_UNUSED gm_workers *workers, gm_error *err)
{
    return strict_open(__real_gm_cpu_open(NULL, err), err);
}
