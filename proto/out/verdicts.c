#include "proto/out/verdicts.h"

#include "grid/output/decimal.h"
#include "proto/out/npy.h"

bool gm_encode_verdicts(const gm_buffer *verdicts, gm_rope *body, gm_error *err)
{
    enum { LONGEST_ITEM = 40 };
    static const char *const starts[] = {[GM_PATH_FREE] = "{\"verdict\":\"free\",\"at\":null",
                                         [GM_PATH_UNKNOWN] = "{\"verdict\":\"unknown\",\"at\":",
                                         [GM_PATH_BLOCKED] = "{\"verdict\":\"blocked\",\"at\":"};
    gm_buffer text = {0};
    if (!gm_buffer_reserve(&text, (verdicts->size / sizeof(gm_path_verdict) + 1) * LONGEST_ITEM, err))
        return false;
    char *to = stpcpy((char *)text.bytes, "{\"paths\":[");
    GM_EACH(const gm_path_verdict, one, verdicts) {
        to = stpcpy(to, starts[one->verdict]);
        if (one->verdict != GM_PATH_FREE) {
            gm_decimal at = gm_decimal_of(one->at, 0);
            to = gm_put_decimal(to, &at);
        }
        to = stpcpy(to, "},");
    }
    to = stpcpy(to - (verdicts->size > 0), "]}\n");
    text.size = (size_t)(to - (char *)text.bytes);
    return gm_rope_adopt(body, &text, err);
}

bool gm_encode_verdicts_as_npy(gm_buffer *verdicts, gm_rope *body, gm_error *err)
{
    return gm_put_npy_header(body, err, "<i4", "%zu, 2", verdicts->size / sizeof(gm_path_verdict)) &&
           gm_rope_adopt(body, verdicts, err);
}
