#include "engine/read/cache.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 1024, BUDGET_SHARE = 16 };

typedef struct entry {
    uint64_t serial;
    gm_layer_choice choice;
    gm_options options; /* Their values alone. */
    gm_geometry grid;
    gm_units units;
    gm_block *values;
    gm_summary summary;
    bool has_summary;
    TAILQ_ENTRY(entry) link;
} entry;

struct gm_layer_cache {
    gm_cache cache;
    gm_budget *budget;
    gm_memory_kind kind;
    pthread_mutex_t mutex;
    TAILQ_HEAD(, entry) entries; /* The longest unused first. */
    size_t count, bytes;
};

static void account_for(gm_layer_cache *self, const entry *one, int sign)
{
    self->count += (size_t)sign;
    self->bytes += (size_t)sign * one->values->size;
    gm_budget_count_idle(self->budget, self->kind, sign * (int64_t)one->values->size);
}

/* Removes the entries of a serial, or with 0 the longest unused until few enough bytes are left. */
static bool remove_entries(gm_layer_cache *self, uint64_t serial, size_t kept_bytes)
{
    TAILQ_HEAD(, entry) removed = TAILQ_HEAD_INITIALIZER(removed);
    pthread_mutex_lock(&self->mutex);
    for (entry *next, *one = TAILQ_FIRST(&self->entries); one; one = next) {
        next = TAILQ_NEXT(one, link);
        if (serial ? one->serial == serial : self->bytes > kept_bytes || self->count > MOST_ENTRIES) {
            TAILQ_REMOVE(&self->entries, one, link);
            TAILQ_INSERT_TAIL(&removed, one, link);
            account_for(self, one, -1);
        }
    }
    pthread_mutex_unlock(&self->mutex);
    bool any = !TAILQ_EMPTY(&removed);
    for (entry *next, *one = TAILQ_FIRST(&removed); one; one = next) {
        next = TAILQ_NEXT(one, link);
        gm_block_release(one->values);
        free(one);
    }
    return any;
}

static bool evict(gm_cache *cache, gm_memory_kind kind, size_t size)
{
    gm_layer_cache *self = (gm_layer_cache *)cache;
    pthread_mutex_lock(&self->mutex);
    size_t kept = self->bytes - GM_MIN(size, self->bytes);
    pthread_mutex_unlock(&self->mutex);
    return kind == self->kind && remove_entries(self, 0, kept);
}

gm_layer_cache *gm_layer_cache_open(gm_budget *budget, gm_memory_kind kind)
{
    gm_layer_cache *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (gm_layer_cache){
        .cache.evict = evict, .budget = budget, .kind = kind, .mutex = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&self->entries);
    gm_budget_add_cache(budget, &self->cache);
    return self;
}

void gm_layer_cache_close(gm_layer_cache *cache)
{
    if (!cache)
        return;
    gm_budget_remove_cache(cache->budget, &cache->cache);
    remove_entries(cache, 0, 0);
    free(cache);
}

/* Also marks it as used. The caller holds the mutex. */
static entry *find(gm_layer_cache *self, const gm_layer_key *key)
{
    entry *one;
    TAILQ_FOREACH(one, &self->entries, link) {
        if (one->serial == key->serial && one->choice.layer == key->choice->layer &&
            one->choice.percent == key->choice->percent && gm_geometry_same(&one->grid, key->grid) &&
            one->units.across == key->units.across && one->units.up == key->units.up &&
            !gm_options_differing(&one->options, key->options, one->choice.layer->options)) {
            TAILQ_REMOVE(&self->entries, one, link);
            TAILQ_INSERT_TAIL(&self->entries, one, link);
            break;
        }
    }
    return one;
}

const double *gm_layer_cache_find(gm_layer_cache *cache, const gm_layer_key *key, gm_queue *queue,
                                  gm_summary *summary, bool *has_summary)
{
    pthread_mutex_lock(&cache->mutex);
    const entry *found = find(cache, key);
    gm_block *values = found ? gm_block_hold(found->values) : NULL;
    *has_summary = found && found->has_summary;
    if (*has_summary)
        *summary = found->summary;
    pthread_mutex_unlock(&cache->mutex);
    return values ? gm_borrow(queue, values) : NULL;
}

void gm_layer_cache_add(gm_layer_cache *cache, const gm_layer_key *key, gm_queue *queue, const double *values,
                        const gm_summary *summary)
{
    pthread_mutex_lock(&cache->mutex);
    entry *one = find(cache, key);
    if (!one && (one = malloc(sizeof *one))) {
        *one = (entry){key->serial, *key->choice, *key->options,
                       *key->grid,  key->units,   .values = gm_keep(queue, values)};
        TAILQ_INSERT_TAIL(&cache->entries, one, link);
        account_for(cache, one, 1);
    }
    if (one && summary) {
        one->summary = *summary;
        one->has_summary = true;
    }
    pthread_mutex_unlock(&cache->mutex);
    remove_entries(cache, 0, gm_budget_of(cache->budget, cache->kind).limit / BUDGET_SHARE);
}

void gm_layer_cache_drop(gm_layer_cache *cache, uint64_t serial)
{
    remove_entries(cache, serial, 0);
}
