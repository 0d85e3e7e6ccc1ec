/* tests/fuzz/replay.c: runs findings/TARGET/NAME through its target, with any compiler. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz_formula.h"
#include "tests/fuzz/fuzz_reader.h"

int main(int count, char **paths)
{
    static uint8_t data[1 << 16];
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        if (!file) {
            perror(paths[i]);
            return EXIT_FAILURE;
        }
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        puts(paths[i]);
        const char *target = basename(dirname(paths[i]));
        if (strcmp(target, "formula") == 0)
            fuzz_formula(data, size);
        else
            fuzz_reader(target, data, size);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
