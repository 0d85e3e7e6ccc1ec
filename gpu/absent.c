/* Takes the backend's place in a build without CUDA. */
#include "gpu/backend.h"

gm_backend *gm_gpu_open(gm_error *err)
{
    gm_fail(err, GM_UNAVAILABLE,
            "this build has no GPU backend; install the CUDA toolkit, 12 or later, and build again");
    return NULL;
}
