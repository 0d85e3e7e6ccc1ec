#include "tests/backend/choice.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/backend.h"
#include "gpu/backend.h"
#include "tests/strict/backend.h"

const char *chosen_backend(void)
{
    const char *name = getenv("GRIDMAPD_TEST_BACKEND");
    return name ? name : "cpu";
}

gm_backend *open_backend(const char *name, gm_workers *workers)
{
    gm_error err = {.detail = "choose gpu, strict or cpu"};
    bool on_gpu = strcmp(name, "gpu") == 0;
    gm_backend *backend = on_gpu                        ? gm_gpu_open(&err)
                          : strcmp(name, "strict") == 0 ? strict_open(gm_cpu_open(NULL, &err), &err)
                          : strcmp(name, "cpu") == 0    ? gm_cpu_open(workers, &err)
                                                        : NULL;
    if (backend)
        return backend;
    const char *required = getenv("GRIDMAPD_REQUIRE_GPU");
    printf("NO %s, SO ITS TESTS DID NOT RUN: %s\n", on_gpu ? "GPU" : "SUCH BACKEND", err.detail);
    exit(on_gpu && !(required && *required == '1') ? EXIT_SKIPPED : EXIT_FAILURE);
}
