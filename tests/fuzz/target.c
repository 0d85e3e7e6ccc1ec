/* tests/fuzz/target.c: libFuzzer's entry. The program is named fuzz_TARGET, and the name picks the target. */
#include <errno.h>

#include "tests/fuzz/fuzz_formula.h"
#include "tests/fuzz/fuzz_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *name = strrchr(program_invocation_short_name, '_');
    if (name && strcmp(name, "_formula") == 0)
        fuzz_formula(data, size);
    else
        fuzz_reader(name ? name + 1 : "wrappings", data, size);
    return 0;
}
