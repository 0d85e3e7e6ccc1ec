/* tests/fuzz/target.c: libFuzzer's entry. The program is named fuzz_TARGET, and the name picks the target. */
#include <errno.h>

#include "tests/fuzz/fuzz_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = strrchr(program_invocation_short_name, '_');
    fuzz_reader(name ? name + 1 : "wrappings", data, size);
    return 0;
}
