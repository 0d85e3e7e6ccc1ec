/* Binning for any grid and any planes: a counting sort puts each cell's points side by side, then each run is
 * folded and merged under its cell's lock. No step walks the grid, so the cost follows the points.
 *
 *   rank   each point finds its cell, and its number among that cell's points
 *   plan   each cell's first point claims room for the run, and lists it as work
 *   place  each point moves to its run
 *   fold   a thread, a warp or a block takes a run, by its length */
#include <cub/block/block_scan.cuh>

#include "gpu/ranking.cuh"

constexpr uint32_t MOST_POINTS = 1 << 21; /* For one round of the four kernels. */
/* A thread takes longer over a whole sample than over a value, and the longest run sets the pace. */
constexpr uint32_t THREAD_VALUES = 32, THREAD_SAMPLES = 8, WARP_RUN = 4096, BLOCK_RUN = 32768;
constexpr int PLANS_PER_THREAD = 4;

struct run {
    uint32_t cell, start, length;
};

/* Three counters in one word, so that a block claims its share of all with one scan and one atomic. */
constexpr int THREAD_RUNS_AT = 22, WARP_RUNS_AT = 44;
constexpr uint64_t COUNTER_MASK = (1 << THREAD_RUNS_AT) - 1;
static_assert(MOST_POINTS <= COUNTER_MASK && MOST_POINTS / THREAD_SAMPLES < 1 << (64 - WARP_RUNS_AT));

struct totals {
    unsigned long long claimed;
    uint32_t block_runs;
};

struct grouping {
    const uint8_t *records;
    uint32_t count, thread_run;
    uint32_t *counts; /* For each cell: its points, then after `plan` its run's start, then 0 again. */
    uint32_t *cells, *ranks;
    double *values;    /* Where they are all that a cell takes. */
    void *sorted;      /* The points as a part takes them. */
    uint32_t *numbers; /* Those of the records, in the same order, where cells keep fields. */
    run *thread_runs, *warp_runs, *block_runs;
    totals *total;
};

template <class Part>
static __global__ void __launch_bounds__(GPU_BLOCK)
    rank_kernel(const __grid_constant__ gm_bin_job job, grouping group)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *group.total = totals{};
    gm_tally tally{};
    for (uint32_t base = blockIdx.x * GPU_BLOCK; base < group.count; base += gridDim.x * GPU_BLOCK) {
        uint32_t point = base + threadIdx.x;
        int32_t place = GM_INVALID;
        if (point < group.count) {
            const uint8_t *record = group.records + (size_t)point * job.layout.stride;
            double at[3], value;
            gm_read_position(&job.layout, record, point, at);
            place = gm_slot_of(&job, place_point(job, record, at, &value, &tally));
            group.cells[point] = place;
            if constexpr (Part::IS_PLAIN)
                group.values[point] = value;
        }
        uint32_t rank = claim_rank(group.counts, place);
        if (point < group.count)
            group.ranks[point] = rank;
    }
    publish_tally(tally, job.tally);
}

static __device__ uint64_t claim_of(const grouping &group, uint32_t length)
{
    if (length == 0 || length > WARP_RUN)
        return length;
    return length + (1ULL << (length <= group.thread_run ? THREAD_RUNS_AT : WARP_RUNS_AT));
}

static __device__ void list_run(const grouping &group, uint32_t cell, uint32_t length, uint64_t claim)
{
    uint32_t start = claim & COUNTER_MASK;
    group.counts[cell] = start;
    if (length <= group.thread_run) {
        group.thread_runs[claim >> THREAD_RUNS_AT & COUNTER_MASK] = {cell, start, length};
    } else if (length <= WARP_RUN) {
        group.warp_runs[claim >> WARP_RUNS_AT] = {cell, start, length};
    } else {
        /* A crowded cell is cut into pieces, which meet at its lock. */
        uint32_t slot = atomicAdd(&group.total->block_runs, (length + BLOCK_RUN - 1) / BLOCK_RUN);
        for (uint32_t done = 0; done < length; done += BLOCK_RUN)
            group.block_runs[slot++] = {cell, start + done, min(BLOCK_RUN, length - done)};
    }
}

static __global__ void __launch_bounds__(GPU_BLOCK) plan_kernel(grouping group)
{
    using scan = cub::BlockScan<uint64_t, GPU_BLOCK>;
    __shared__ scan::TempStorage scratch;
    __shared__ uint64_t block_claim;

    uint32_t cells[PLANS_PER_THREAD], lengths[PLANS_PER_THREAD];
    uint64_t claim = 0, block_total;
#pragma unroll
    for (int i = 0; i < PLANS_PER_THREAD; i++) {
        uint32_t point = (blockIdx.x * PLANS_PER_THREAD + i) * GPU_BLOCK + threadIdx.x;
        cells[i] = point < group.count && group.ranks[point] == 0 ? group.cells[point] : NO_RANK;
    }
#pragma unroll
    for (int i = 0; i < PLANS_PER_THREAD; i++) {
        lengths[i] = cells[i] == NO_RANK ? 0 : group.counts[cells[i]];
        claim += claim_of(group, lengths[i]);
    }
    scan(scratch).ExclusiveSum(claim, claim, block_total);
    if (threadIdx.x == 0)
        block_claim = block_total ? atomicAdd(&group.total->claimed, block_total) : 0;
    __syncthreads();
    claim += block_claim;
#pragma unroll
    for (int i = 0; i < PLANS_PER_THREAD; i++) {
        if (lengths[i])
            list_run(group, cells[i], lengths[i], claim);
        claim += claim_of(group, lengths[i]);
    }
}

template <class Part>
static __global__ void __launch_bounds__(GPU_BLOCK)
    place_kernel(const __grid_constant__ gm_bin_job job, grouping group)
{
    uint32_t point = blockIdx.x * GPU_BLOCK + threadIdx.x;
    if (point >= group.count)
        return;
    /* Read as a stream, since this is their last use and the cache is better spent on the runs. */
    uint32_t rank = __ldcs(&group.ranks[point]), cell = __ldcs(&group.cells[point]);
    auto *sorted = (typename Part::point *)group.sorted;
    if constexpr (Part::IS_PLAIN) {
        double value = __ldcs(&group.values[point]);
        if (rank != NO_RANK)
            sorted[group.counts[cell] + rank] = value;
    } else if (rank != NO_RANK) {
        uint32_t place = group.counts[cell] + rank;
        gm_sample sample =
            gm_sample_of(&job.rules, &job.layout, group.records + (size_t)point * job.layout.stride, point);
        sorted[place] = {sample.z,         sample.value, sample.variance,
                         sample.intensity, sample.color, sample.is_noise};
        if (group.numbers)
            group.numbers[place] = point;
    }
}

/* The share of a run that falls to one member of a team. */
template <class Part>
static __device__ __forceinline__ Part fold_share(const grouping &group, run work, uint32_t member,
                                                  uint32_t team)
{
    if (member == 0)
        group.counts[work.cell] = 0;
    constexpr int UNROLLED = Part::IS_PLAIN ? 4 : 1;
    Part part{};
#pragma unroll UNROLLED
    for (uint32_t i = member; i < work.length; i += team)
        part.add(((const typename Part::point *)group.sorted)[work.start + i]);
    return part;
}

template <class Part>
static __device__ __forceinline__ void fold_block_runs(const gm_bin_job &job, const grouping &group)
{
    __shared__ Part warp_parts[GPU_BLOCK / GPU_WARP];
    for (uint32_t i = blockIdx.x; i < group.total->block_runs; i += gridDim.x) {
        run work = group.block_runs[i];
        Part part = fold_share<Part>(group, work, threadIdx.x, GPU_BLOCK);
        part.merge_across_warp();
        if (threadIdx.x % GPU_WARP == 0)
            warp_parts[threadIdx.x / GPU_WARP] = part;
        __syncthreads();
        if (threadIdx.x == 0) {
#pragma unroll 1
            for (int warp = 1; warp < GPU_BLOCK / GPU_WARP; warp++)
                part.merge(warp_parts[warp]);
            commit(job, work.cell, part);
        }
        __syncthreads();
    }
}

/* The longest runs go first, so that the short ones fill the gaps. */
template <class Part>
static __global__ void __launch_bounds__(GPU_BLOCK)
    fold_kernel(const __grid_constant__ gm_bin_job job, grouping group)
{
    fold_block_runs<Part>(job, group);

    uint32_t thread = blockIdx.x * GPU_BLOCK + threadIdx.x, threads = gridDim.x * GPU_BLOCK;
    uint64_t claimed = group.total->claimed;
    for (uint32_t i = thread / GPU_WARP; i < claimed >> WARP_RUNS_AT; i += threads / GPU_WARP) {
        run work = group.warp_runs[i];
        Part part = fold_share<Part>(group, work, thread % GPU_WARP, GPU_WARP);
        part.merge_across_warp(work.length);
        if (thread % GPU_WARP == 0)
            commit(job, work.cell, part);
    }
    /* From the other end, where warps have had the least. */
    for (uint32_t i = threads - 1 - thread; i < (claimed >> THREAD_RUNS_AT & COUNTER_MASK); i += threads) {
        run work = group.thread_runs[i];
        commit(job, work.cell, fold_share<Part>(group, work, 0, 1));
    }
}

/* A team is a thread, or whole warps that each meet the cell at its lock. */
static __device__ void fold_fields(const gm_bin_job &job, const grouping &group, run work, uint32_t member,
                                   uint32_t team)
{
    uint64_t *cell = gm_fields_of(gm_cell{&job.cells.planes, work.cell});
    for (int i = 0, rule; (rule = gm_rule_of(job.cells.field_rules, i)) != 0;
         i++, cell += gm_words_of_rule(rule)) {
        if (!gm_layout_has(&job.layout, (gm_role)(GM_FIELD + i)))
            continue;
        const int words = gm_words_of_rule(rule);
        uint64_t part[GM_MOST_FIELD_WORDS], other[GM_MOST_FIELD_WORDS];
        for (int word = 0; word < words; word++)
            part[word] = 0;
        for (uint32_t point = member; point < work.length; point += team) {
            size_t number = group.numbers[work.start + point];
            const uint8_t *record = group.records + number * job.layout.stride;
            gm_field_add(rule, part, gm_field_read(&job.layout.fields[GM_FIELD + i], record),
                         rule == GM_TOP ? gm_sample_of(&job.rules, &job.layout, record, number).z : 0);
        }
        for (int gap = team > 1 ? GPU_WARP / 2 : 0; gap; gap /= 2) {
            for (int word = 0; word < words; word++)
                other[word] = __shfl_down_sync(ALL_LANES, part[word], gap);
            gm_field_merge(rule, part, other);
        }
        if (member % GPU_WARP == 0) {
            with_cell_lock(&job.locks[work.cell], [&] {
                for (int word = 0; word < words; word++)
                    other[word] = __ldcg(&cell[word]);
                gm_field_merge(rule, other, part);
                for (int word = 0; word < words; word++)
                    __stcg(&cell[word], other[word]);
            });
        }
    }
}

/* The same runs again, so that the registers of this work are not every cloud's. */
static __global__ void __launch_bounds__(GPU_BLOCK)
    fold_fields_kernel(const __grid_constant__ gm_bin_job job, const __grid_constant__ grouping group)
{
    uint32_t thread = blockIdx.x * GPU_BLOCK + threadIdx.x, threads = gridDim.x * GPU_BLOCK;
    uint64_t claimed = group.total->claimed;
    for (uint32_t i = blockIdx.x; i < group.total->block_runs; i += gridDim.x)
        fold_fields(job, group, group.block_runs[i], threadIdx.x, GPU_BLOCK);
    for (uint32_t i = thread / GPU_WARP; i < claimed >> WARP_RUNS_AT; i += threads / GPU_WARP)
        fold_fields(job, group, group.warp_runs[i], thread % GPU_WARP, GPU_WARP);
    for (uint32_t i = thread; i < (claimed >> THREAD_RUNS_AT & COUNTER_MASK); i += threads)
        fold_fields(job, group, group.thread_runs[i], 0, 1);
}

template <class Part> static void launch_round(gm_queue *queue, const gm_bin_job &job, const grouping &group)
{
    const gpu_queue *own = (gpu_queue *)queue;
    static const int ranks_resident = blocks_per_processor(rank_kernel<Part>);
    static const int folds_resident = blocks_per_processor(fold_kernel<Part>);
    size_t points = (size_t)steady_blocks(gm_divide_up(group.count, GPU_BLOCK)) * GPU_BLOCK;
    launch(queue, rank_kernel<Part>, gpu_blocks(own, points, GPU_BLOCK, ranks_resident), GPU_BLOCK, job,
           group);
    launch(queue, plan_kernel, gm_divide_up(points, GPU_BLOCK * PLANS_PER_THREAD), GPU_BLOCK, group);
    launch(queue, place_kernel<Part>, points / GPU_BLOCK, GPU_BLOCK, job, group);
    launch(queue, fold_kernel<Part>, gpu_blocks(own, points, GPU_BLOCK / 4, folds_resident), GPU_BLOCK, job,
           group);
    if (job.cells.planes.fields)
        launch(queue, fold_fields_kernel, gpu_blocks(own, points, GPU_BLOCK, 4), GPU_BLOCK, job, group);
}

extern "C" void gpu_bin_runs(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    gpu_queue *own = (gpu_queue *)queue;
    size_t cell_count = job->room, most = GM_MIN(count, (size_t)MOST_POINTS);
    if (own->count_room < cell_count) {
        gm_free(queue, own->counts);
        own->counts = (uint32_t *)gm_alloc_zeroed(queue, cell_count * sizeof(uint32_t));
        own->count_room = cell_count;
    }
    const bool is_plain = !gm_needs_samples(job);
    const uint32_t thread_run = is_plain ? THREAD_VALUES : THREAD_SAMPLES;
    lease<uint32_t> cells(queue, most), ranks(queue, most),
        numbers(queue, job->cells.planes.fields ? most : 0);
    lease<double> values(queue, is_plain ? most : 0);
    lease<uint8_t> sorted(queue, most * (is_plain ? sizeof(double) : sizeof(lean_sample)));
    lease<run> thread_runs(queue, most), warp_runs(queue, most / thread_run),
        block_runs(queue, most / WARP_RUN);
    lease<totals> total(queue, 1);

    for (size_t done = 0; done < count && gm_queue_ok(queue); done += most) {
        grouping group = {records + done * job->layout.stride,
                          (uint32_t)GM_MIN(most, count - done),
                          thread_run,
                          own->counts,
                          cells.memory,
                          ranks.memory,
                          values.memory,
                          sorted.memory,
                          job->cells.planes.fields ? numbers.memory : nullptr,
                          thread_runs.memory,
                          warp_runs.memory,
                          block_runs.memory,
                          total.memory};
        constexpr unsigned DETAILED = GM_CHANNEL(stats) | GM_CHANNEL(details);
        if (is_plain)
            launch_round<plain_part>(queue, gm_job_from(job, done), group);
        else if (!job->cells.planes.top_slabs)
            launch_round<cell_part<DETAILED>>(queue, gm_job_from(job, done), group);
        else
            launch_round<cell_part<GM_ALL_POINT_CHANNELS>>(queue, gm_job_from(job, done), group);
    }
}
