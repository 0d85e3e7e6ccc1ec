#include "daemon/gpu_presence.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "base/portable.h"

/* What the kernel's driver makes. On a Jetson that may come late, but the GPU is always there. */
static const char *const signs[] = {"/dev/nvidia[0-9]*", "/proc/driver/nvidia/gpus/*", "/dev/nvhost-gpu",
                                    "/dev/nvgpu", "/etc/nv_tegra_release"};

static bool has_driven_device(void)
{
    bool found = false;
    for (size_t i = 0; i < GM_COUNT_OF(signs) && !found; i++) {
        glob_t paths = {0};
        found = glob(signs[i], GLOB_NOSORT, NULL, &paths) == 0;
        globfree(&paths);
    }
    return found;
}

static bool is_nvidia_gpu(const char *alias_path)
{
    char alias[128];
    FILE *file = fopen(alias_path, "re");
    if (!file)
        return false;
    /* The vendor, and the class of display controllers. */
    bool is = fgets(alias, sizeof alias, file) && strstr(alias, "pci:v000010DE") && strstr(alias, "bc03");
    fclose(file);
    return is;
}

static bool has_card(void)
{
    glob_t paths = {0};
    bool found = false;
    if (glob("/sys/bus/pci/devices/*/modalias", GLOB_NOSORT, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc && !found; i++)
            found = is_nvidia_gpu(paths.gl_pathv[i]);
    globfree(&paths);
    return found;
}

static bool driver_starts(void *driver)
{
    int (*init)(unsigned flags);
    void *symbol = driver ? dlsym(driver, "cuInit") : NULL;
    memcpy((void *)&init, (void *)&symbol, sizeof symbol);
    return init && init(0) == 0;
}

bool gm_gpu_is_not_ready(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW); /* Never closed, as it may have threads. */
    /* Nobody means to use a card whose driver is not installed. And where the driver starts, the backend
     * failed for a reason that lasts, such as an old GPU. */
    return (has_driven_device() || (driver && has_card())) && !driver_starts(driver);
}
