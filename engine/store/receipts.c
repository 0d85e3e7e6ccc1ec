#include "engine/store/receipts.h"

#include <stdlib.h>
#include <zlib.h>

enum { FORGOTTEN_AT_ONCE = 4096, MALLOC_OVERHEAD = 24 };

static size_t bytes_of(const char *key)
{
    return strlen(key) + MALLOC_OVERHEAD;
}

static uint32_t hash_of(const char *key)
{
    return (uint32_t)crc32(0, (const uint8_t *)key, (unsigned)strlen(key));
}

const gm_receipt *gm_receipts_items(const gm_receipts *receipts, size_t *count)
{
    *count = receipts->list.size / sizeof(gm_receipt);
    return (const gm_receipt *)receipts->list.bytes;
}

const gm_receipt *gm_receipts_find(const gm_receipts *receipts, const char *key)
{
    size_t count;
    const gm_receipt *items = gm_receipts_items(receipts, &count);
    const uint32_t *hashes = (const uint32_t *)receipts->hashes.bytes, hash = hash_of(key);
    while (count--)
        if (hashes[count] == hash && strcmp(items[count].key, key) == 0)
            return &items[count];
    return NULL;
}

bool gm_receipts_reserve(gm_receipts *receipts, gm_error *err)
{
    return gm_buffer_reserve(&receipts->list, sizeof(gm_receipt), err) &&
           gm_buffer_reserve(&receipts->hashes, sizeof(uint32_t), err) &&
           gm_claim_raise(&receipts->keys, receipts->key_bytes + GM_LONGEST_KEY + MALLOC_OVERHEAD, err);
}

static void forget_oldest(gm_receipts *receipts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *key = ((gm_receipt *)receipts->list.bytes)[i].key;
        receipts->key_bytes -= bytes_of(key);
        free(key);
    }
    gm_buffer_consume(&receipts->list, count * sizeof(gm_receipt));
    gm_buffer_consume(&receipts->hashes, count * sizeof(uint32_t));
}

void gm_receipts_add(gm_receipts *receipts, gm_receipt receipt)
{
    gm_error never;
    uint32_t hash = hash_of(receipt.key);
    receipts->key_bytes += bytes_of(receipt.key);
    gm_buffer_append(&receipts->list, &receipt, sizeof receipt, &never);
    gm_buffer_append(&receipts->hashes, &hash, sizeof hash, &never);
    if (receipts->list.size / sizeof receipt == GM_RECEIPTS_KEPT + FORGOTTEN_AT_ONCE)
        forget_oldest(receipts, FORGOTTEN_AT_ONCE);
}

void gm_receipts_free(gm_receipts *receipts)
{
    forget_oldest(receipts, receipts->list.size / sizeof(gm_receipt));
    gm_buffer_free(&receipts->list);
    gm_buffer_free(&receipts->hashes);
    gm_claim_drop(&receipts->keys);
}
