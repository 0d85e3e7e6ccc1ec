/* Binning for statistics alone, on grids of up to a million cells. An H100 makes about 70 scattered accesses
 * to its memory a nanosecond, whatever their size, so here all scattering happens in shared memory.
 *
 *   deal   a block takes a hand of points, and writes them back in order of tile: 512 cells in a row
 *   sum    a block takes a tile's points from every hand, sums them by cell, and commits each cell
 *
 * A crowded tile is cut into pieces. They pool their sums, and the last one commits them. */
#include <cub/block/block_scan.cuh>

#include "gpu/ranking.cuh"

constexpr uint32_t TILE = 512, MOST_TILES = 2048, HAND = 4096, MOST_HANDS = 512, PIECE = 4096;
constexpr uint32_t DEALERS = 512, SUMMERS = 512, SUMS_RESIDENT = 2;
constexpr uint32_t NO_CELL = UINT32_MAX;
static_assert(TILE * MOST_TILES == GPU_MOST_TILED_CELLS &&
              (uint64_t)GPU_MOST_TILED_CELLS * HAND <= 1ULL << 32);

/* The sums of a crowded tile's pieces. All zeros between calls. */
struct gpu_tile_pool {
    unsigned long long count[TILE], sum[2][TILE], squares[2][TILE], low[TILE], high[TILE];
};

struct dealing {
    const uint8_t *records;
    uint32_t count, hands, tiles;
    double *values;
    uint16_t *spots;  /* Each point's cell within its tile. */
    uint16_t *starts; /* For each hand, where each tile's points start in it, and where the last end. */
    uint32_t *totals, *finished; /* For each tile: its points, and its pieces that have been pooled. */
    gpu_tile_pool *pools;
};

static __device__ __forceinline__ int32_t place_simple_point(const gm_bin_job &job, const float at[3],
                                                             double *value)
{
    double x = at[0], y = at[1], z = at[2];
    gm_apply_pose(&job.rules, &x, &y, &z);
    *value = z;
    return gm_place(&job.rules, &job.cells.grid, x, y, z, z, false);
}

/* SIMPLE is for float32 positions with no filter but zmin and zmax. Then all of a thread's loads are under
 * way before it needs the first. */
template <bool SIMPLE>
static __global__ void __launch_bounds__(DEALERS, 2)
    deal_kernel(const __grid_constant__ gm_bin_job job, dealing deal)
{
    constexpr uint32_t POINTS = HAND / DEALERS, TILES = MOST_TILES / DEALERS;
    using scan = cub::BlockScan<uint32_t, DEALERS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage scratch;
    __shared__ uint32_t starts[MOST_TILES];
    __shared__ union {
        double values[HAND];
        uint16_t spots[HAND];
    } ordered;

    uint32_t first = blockIdx.x * HAND + threadIdx.x;
    auto record_of = [&](uint32_t i) {
        return deal.records + (size_t)min(first + i * DEALERS, deal.count - 1) * job.layout.stride;
    };
    [[maybe_unused]] float floats[POINTS][3];
    if constexpr (SIMPLE) {
#pragma unroll
        for (uint32_t i = 0; i < POINTS * 3; i++)
            floats[i / 3][i % 3] = __ldg((const float *)(record_of(i / 3) + job.layout.fields[i % 3].offset));
    }
    for (uint32_t tile = threadIdx.x; tile < MOST_TILES; tile += DEALERS)
        starts[tile] = 0;
    __syncthreads();

    double values[POINTS];
    uint32_t tickets[POINTS];       /* The cell, then the point's rank within its tile. */
    uint32_t held = 0, notable = 0; /* A bit for each point. */
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++) {
        int32_t place = GM_INVALID;
        if (first + i * DEALERS < deal.count) {
            if constexpr (SIMPLE) {
                place = place_simple_point(job, floats[i], &values[i]);
                notable |= (uint32_t)(place < 0 || (floats[i][0] == 0 && floats[i][1] == 0)) << i;
            } else {
                double at[3];
                gm_tally later{};
                gm_read_xyz(&job.layout, record_of(i), at);
                place = place_point(job, record_of(i), at, &values[i], &later);
                notable |= (uint32_t)(place < 0 || gm_is_origin(at[0], at[1], at[2])) << i;
            }
        }
        tickets[i] = (uint32_t)place * HAND + claim_rank(starts, place < 0 ? place : place / (int32_t)TILE);
        held |= (uint32_t)(place >= 0) << i;
    }
    __syncthreads();

    uint32_t sizes[TILES], before[TILES], dealt;
    for (uint32_t i = 0; i < TILES; i++)
        sizes[i] = starts[threadIdx.x * TILES + i];
    scan(scratch).ExclusiveSum(sizes, before, dealt);
    for (uint32_t i = 0; i < TILES; i++)
        starts[threadIdx.x * TILES + i] = before[i];
    __syncthreads();
    uint16_t *own_starts = deal.starts + blockIdx.x * (deal.tiles + 1);
    for (uint32_t tile = threadIdx.x; tile <= deal.tiles; tile += DEALERS) {
        uint32_t start = tile < MOST_TILES ? starts[tile] : dealt,
                 end = tile + 1 < MOST_TILES ? starts[tile + 1] : dealt;
        own_starts[tile] = (uint16_t)start;
        if (end > start)
            atomicAdd(&deal.totals[tile], end - start);
    }

    auto slot_of = [&](uint32_t i) { return starts[tickets[i] / HAND / TILE] + tickets[i] % HAND; };
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++)
        if (held >> i & 1)
            ordered.values[slot_of(i)] = values[i];
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < dealt; slot += DEALERS)
        deal.values[blockIdx.x * HAND + slot] = ordered.values[slot];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++)
        if (held >> i & 1)
            ordered.spots[slot_of(i)] = (uint16_t)(tickets[i] / HAND % TILE);
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < dealt; slot += DEALERS)
        deal.spots[blockIdx.x * HAND + slot] = ordered.spots[slot];

    /* The few that the tally may count are placed again, as it would crowd the registers above. */
    gm_tally tally{};
    for (; notable; notable &= notable - 1) {
        const uint8_t *record = record_of(__ffs(notable) - 1);
        double at[3], value;
        gm_read_xyz(&job.layout, record, at);
        place_point(job, record, at, &value, &tally);
    }
    publish_tally(tally, job.tally);
}

/* Adds a 128-bit number to one that is kept in separate words, lowest first. Each carry is passed on by
 * whoever caused it, so the words are right once all have finished. */
template <class Word, int WORDS>
static __device__ __forceinline__ void add_wide(Word (&words)[WORDS][TILE], uint32_t spot, gm_u128 number)
{
    bool carry = false;
#pragma unroll
    for (int i = 0; i < WORDS; i++, number >>= 8 * sizeof(Word)) {
        Word word = (Word)number + carry;
        if (word)
            carry = atomicAdd(&words[i][spot], word) > (Word)~word;
    }
}

template <class Word, int WORDS>
static __device__ __forceinline__ gm_u128 read_wide(const Word (&words)[WORDS][TILE], uint32_t spot)
{
    gm_u128 number = 0;
#pragma unroll
    for (int i = 0; i < WORDS; i++)
        number |= (gm_u128)words[i][spot] << (8 * sizeof(Word) * i);
    return number;
}

/* In 32-bit words, as wider sums in shared memory are loops of CAS. An extreme's upper half is settled first,
 * and then the lower half among the points that reach it. */
struct tile_sums {
    uint32_t count[TILE], sum[4][TILE], squares[4][TILE], low[2][TILE], high[2][TILE];

    __device__ void add(uint32_t spot, const gm_stats &stats)
    {
        atomicAdd(&count[spot], (uint32_t)stats.count);
        add_wide(sum, spot, stats.sum);
        add_wide(squares, spot, stats.squares);
        atomicMax(&low[1][spot], (uint32_t)(stats.low >> 32));
        atomicMax(&high[1][spot], (uint32_t)(stats.high >> 32));
    }

    __device__ void refine(uint32_t spot, uint64_t key)
    {
        if (low[1][spot] == (uint32_t)(~key >> 32))
            atomicMax(&low[0][spot], (uint32_t)~key);
        if (high[1][spot] == (uint32_t)(key >> 32))
            atomicMax(&high[0][spot], (uint32_t)key);
    }

    __device__ gm_stats read(uint32_t spot) const
    {
        return {read_wide(sum, spot),           read_wide(squares, spot),        count[spot],
                (uint64_t)read_wide(low, spot), (uint64_t)read_wide(high, spot), 0};
    }
};

static __device__ void pool_sums(gpu_tile_pool &pool, uint32_t spot, const gm_stats &stats)
{
    atomicAdd(&pool.count[spot], stats.count);
    add_wide(pool.sum, spot, stats.sum);
    add_wide(pool.squares, spot, stats.squares);
    atomicMax(&pool.low[spot], stats.low);
    atomicMax(&pool.high[spot], stats.high);
}

static __device__ gm_stats drain_pool(gpu_tile_pool &pool, uint32_t spot)
{
    auto take = [&](unsigned long long *words) { return (uint64_t)atomicExch(&words[spot], 0); };
    auto take_wide = [&](unsigned long long(&words)[2][TILE]) {
        return take(words[0]) | (gm_u128)take(words[1]) << 64;
    };
    return {take_wide(pool.sum), take_wide(pool.squares), take(pool.count),
            take(pool.low),      take(pool.high),         0};
}

using sum_scan = cub::BlockScan<uint32_t, SUMMERS, cub::BLOCK_SCAN_WARP_SCANS>;

struct piece {
    uint32_t tile, first, end; /* Among the tile's points. */
    uint32_t siblings, pool;   /* The tile's pieces, this one included. */
};

/* Every block numbers all the pieces to find its own, which is quicker than a kernel in between. */
static __device__ void find_piece(const dealing &deal, sum_scan::TempStorage &scratch, piece *found)
{
    constexpr uint32_t TILES = MOST_TILES / SUMMERS, POOLS_AT = 16;
    uint32_t totals[TILES], claims[TILES], before[TILES];
#pragma unroll
    for (uint32_t i = 0; i < TILES; i++) {
        uint32_t tile = threadIdx.x * TILES + i;
        totals[i] = tile < deal.tiles ? deal.totals[tile] : 0;
        claims[i] = (totals[i] + PIECE - 1) / PIECE + ((uint32_t)(totals[i] > PIECE) << POOLS_AT);
    }
    sum_scan(scratch).ExclusiveSum(claims, before);
#pragma unroll
    for (uint32_t i = 0; i < TILES; i++) {
        uint32_t number = blockIdx.x - (uint16_t)before[i], siblings = (uint16_t)claims[i];
        if (number < siblings)
            *found = {threadIdx.x * TILES + i, number * PIECE, min(totals[i], (number + 1) * PIECE), siblings,
                      before[i] >> POOLS_AT};
    }
}

/* Where a tile's points lie: hand h has those from before[h] on, and point p of them is at p + shift[h]. */
struct tile_index {
    uint32_t before[MOST_HANDS], shift[MOST_HANDS];

    __device__ void build(const dealing &deal, uint32_t tile, sum_scan::TempStorage &scratch)
    {
        constexpr uint32_t HANDS = MOST_HANDS / SUMMERS;
        uint32_t firsts[HANDS], sizes[HANDS], sums[HANDS];
#pragma unroll
        for (uint32_t i = 0; i < HANDS; i++) {
            uint32_t hand = threadIdx.x * HANDS + i;
            const uint16_t *starts = deal.starts + hand * (deal.tiles + 1) + tile;
            firsts[i] = hand < deal.hands ? __ldg(starts) : 0;
            sizes[i] = hand < deal.hands ? __ldg(starts + 1) - firsts[i] : 0;
        }
        sum_scan(scratch).ExclusiveSum(sizes, sums);
#pragma unroll
        for (uint32_t i = 0; i < HANDS; i++) {
            uint32_t hand = threadIdx.x * HANDS + i;
            before[hand] = sums[i];
            shift[hand] = hand * HAND + firsts[i] - sums[i];
        }
    }

    __device__ uint32_t find(uint32_t point) const
    {
        uint32_t hand = 0;
#pragma unroll
        for (uint32_t step = MOST_HANDS / 2; step; step /= 2)
            hand += before[hand + step] <= point ? step : 0;
        return point + shift[hand];
    }
};

static __device__ __forceinline__ void sum_piece(const dealing &deal, const piece &work,
                                                 const tile_index &index, tile_sums &sums)
{
    constexpr uint32_t POINTS = PIECE / SUMMERS;
    double values[POINTS];
    uint32_t spots[POINTS];
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++) {
        uint32_t point = work.first + i * SUMMERS + threadIdx.x;
        spots[i] = NO_CELL;
        values[i] = 0;
        if (point < work.end) {
            uint32_t at = index.find(point);
            spots[i] = __ldg(&deal.spots[at]);
            values[i] = __ldg(&deal.values[at]);
        }
    }
    /* Atomics on one word take turns, so a thread first folds its own points of one cell. */
    gm_stats folded{};
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++) {
        if (spots[i] == NO_CELL)
            break;
        gm_stats_add(&folded, values[i], GM_TICKS);
        if (i + 1 == POINTS || spots[(i + 1) % POINTS] != spots[i]) {
            sums.add(spots[i], folded);
            folded = gm_stats{};
        }
    }
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < POINTS; i++)
        if (spots[i] != NO_CELL)
            sums.refine(spots[i], gm_key_of(values[i]));
    __syncthreads();
}

static __global__ void __launch_bounds__(SUMMERS, SUMS_RESIDENT)
    sum_kernel(const __grid_constant__ gm_bin_job job, dealing deal)
{
    __shared__ sum_scan::TempStorage scratch;
    __shared__ piece work;
    __shared__ tile_index index;
    __shared__ tile_sums sums;
    __shared__ bool is_last;

    if (threadIdx.x == 0)
        work.siblings = 0;
    __syncthreads();
    find_piece(deal, scratch, &work);
    __syncthreads();
    if (work.siblings == 0)
        return;
    for (uint32_t i = threadIdx.x; i < sizeof sums / sizeof(uint32_t); i += SUMMERS)
        ((uint32_t *)&sums)[i] = 0;
    index.build(deal, work.tile, scratch);
    __syncthreads();
    sum_piece(deal, work, index, sums);

    if (work.siblings > 1) {
        for (uint32_t spot = threadIdx.x; spot < TILE; spot += SUMMERS)
            if (sums.count[spot])
                pool_sums(deal.pools[work.pool], spot, sums.read(spot));
        __threadfence(); /* The sums come before the count that announces them. */
        __syncthreads();
        if (threadIdx.x == 0)
            is_last = atomicAdd(&deal.finished[work.tile], 1) == work.siblings - 1;
        __syncthreads();
        if (!is_last)
            return;
        __threadfence();
    }
    for (uint32_t spot = threadIdx.x; spot < TILE; spot += SUMMERS) {
        plain_part part = {work.siblings > 1 ? drain_pool(deal.pools[work.pool], spot) : sums.read(spot)};
        if (part.stats.count)
            commit(job, work.tile * TILE + spot, part);
    }
}

static bool is_simple(const gm_bin_job &job, const uint8_t *records)
{
    const gm_layout &layout = job.layout;
    bool plain = (uintptr_t)records % 4 == 0 && layout.stride % 4 == 0 && !gm_layout_has(&layout, GM_VALUE) &&
                 !job.rules.moves && !job.rules.has_range && !job.rules.has_exclude &&
                 !gm_has_label_filter(&job.rules, &layout);
    for (const gm_field *field = layout.fields; field <= &layout.fields[GM_Z]; field++)
        plain &= gm_is_plain_float(field) && field->offset % 4 == 0;
    return plain;
}

extern "C" void gpu_bin_tiles(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    gpu_queue *own = (gpu_queue *)queue;
    uint32_t tiles = (uint32_t)gm_divide_up(gm_cell_count(&job->cells.grid), TILE);
    uint32_t most = (uint32_t)GM_MIN(count, (size_t)HAND * MOST_HANDS), pools = GM_MIN(most / PIECE, tiles);
    if (own->pool_room < pools) {
        gm_free(queue, own->pools);
        own->pools = (gpu_tile_pool *)gm_alloc_zeroed(queue, pools * sizeof(gpu_tile_pool));
        own->pool_room = pools;
    }
    lease<double> values(queue, most);
    lease<uint16_t> spots(queue, most), starts(queue, gm_divide_up(most, HAND) * (tiles + 1));
    lease<uint32_t> counters(queue, 2 * tiles);

    for (size_t done = 0; done < count && gm_queue_ok(queue); done += most) {
        uint32_t points = (uint32_t)GM_MIN(most, count - done);
        dealing deal = {records + done * job->layout.stride,
                        points,
                        (points + HAND - 1) / HAND,
                        tiles,
                        values.memory,
                        spots.memory,
                        starts.memory,
                        counters.memory,
                        counters.memory + tiles,
                        own->pools};
        gm_zero(queue, counters.memory, 2 * tiles * sizeof(uint32_t));
        auto kernel = is_simple(*job, records) ? deal_kernel<true> : deal_kernel<false>;
        launch(queue, kernel, deal.hands, DEALERS, *job, deal);
        if (tiles)
            launch(queue, sum_kernel, GM_MIN(tiles, points) + points / PIECE, SUMMERS, *job, deal);
    }
}
