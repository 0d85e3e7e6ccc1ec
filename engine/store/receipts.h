/* engine/store/receipts.h: the idempotency keys of a map's latest changes. All zeros is none. */
#pragma once

#include "engine/scan.h"

enum { MAP_RECEIPTS_KEPT = 65536, MAP_LONGEST_KEY = 255 };

typedef struct {
    char *key;
    uint64_t version;
    uint64_t received, binned, outside, filtered, invalid;
} map_receipt;

typedef struct {
    gm_buffer list;   /* Oldest first. */
    gm_buffer hashes; /* Of the keys, apart, to be scanned quickly. */
    size_t key_bytes;
    gm_claim keys;
} map_receipts;

const map_receipt *map_receipts_items(const map_receipts *receipts, size_t *count);
const map_receipt *map_receipts_find(const map_receipts *receipts, const char *key);
/* Makes sure that the next add cannot fail. */
bool map_receipts_reserve(map_receipts *receipts, gm_error *err);
/* Takes over the key, which came from malloc. */
void map_receipts_add(map_receipts *receipts, map_receipt receipt);
void map_receipts_free(map_receipts *receipts);
