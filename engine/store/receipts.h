/* engine/store/receipts.h: the idempotency keys of a map's latest changes. All zeros is none. */
#pragma once

#include "base/buffer.h"

enum { GM_RECEIPTS_KEPT = 65536, GM_LONGEST_KEY = 255 };

typedef struct {
    char *key;
    uint64_t version;
    uint64_t received, binned, outside, filtered, invalid;
} gm_receipt;

typedef struct {
    gm_buffer list;   /* Oldest first. */
    gm_buffer hashes; /* Of the keys, apart, to be scanned quickly. */
    size_t key_bytes;
    gm_claim keys;
} gm_receipts;

const gm_receipt *gm_receipts_items(const gm_receipts *receipts, size_t *count);
const gm_receipt *gm_receipts_find(const gm_receipts *receipts, const char *key);
/* Makes sure that the next add cannot fail. */
bool gm_receipts_reserve(gm_receipts *receipts, gm_error *err);
/* Takes over the key, which came from malloc. */
void gm_receipts_add(gm_receipts *receipts, gm_receipt receipt);
void gm_receipts_free(gm_receipts *receipts);
