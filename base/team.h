/* base/team.h: lets one function be run by a warp on a GPU, and by one thread on a CPU, to the same end.
 *
 * Members take a loop's steps in turn, and vote on what they find. All must reach each call here together.
 * With a team of one, the compiler leaves the plain loop. */
#pragma once

#include "base/portable.h"

enum { GM_TEAMS_A_BLOCK = 4 };

/* GM_AHEAD loads are worth starting before the first is looked at. A CPU does that by itself. */
#ifdef __CUDA_ARCH__
#define GM_TEAM 32
#define GM_AHEAD 8
#define GM_TEAM_ARRAY(type, name, count)                                                                     \
    __shared__ type name##_of_block[GM_TEAMS_A_BLOCK][count];                                                \
    type *name = name##_of_block[threadIdx.x / GM_TEAM]
#else
#define GM_TEAM 1
#define GM_AHEAD 1
#define GM_TEAM_ARRAY(type, name, count) type name[count]
#endif

GM_INLINE int gm_member(void)
{
#ifdef __CUDA_ARCH__
    return (int)(threadIdx.x % GM_TEAM);
#else
    return 0;
#endif
}

/* The member that writes what all have worked out. */
GM_INLINE bool gm_leads(void)
{
    return gm_member() == 0;
}

/* What any member wrote before this, all may read after it. */
GM_INLINE void gm_team_meet(void)
{
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
}

/* A bit for each member. */
GM_INLINE uint32_t gm_votes(bool aye)
{
#ifdef __CUDA_ARCH__
    return __ballot_sync(~0U, aye);
#else
    return aye;
#endif
}

GM_INLINE int gm_count_votes(uint32_t votes)
{
#ifdef __CUDA_ARCH__
    return __popc(votes);
#else
    return (int)(votes & 1);
#endif
}

/* Of votes that are not none. */
GM_INLINE int gm_first_voter(GM_UNUSED uint32_t votes)
{
#ifdef __CUDA_ARCH__
    return __ffs((int)votes) - 1;
#else
    return 0;
#endif
}

/* The first voter and all members after it. */
GM_INLINE uint32_t gm_from_first_voter(uint32_t votes)
{
    return votes | (0 - votes);
}

#ifdef __CUDA_ARCH__
template <class T> static __device__ __forceinline__ T gm_of_member(const T &value, int member)
{
    uint32_t words[sizeof value / sizeof(uint32_t)];
    static_assert(sizeof words == sizeof value, "members pass each other whole words");
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (uint32_t &word : words)
        word = __shfl_sync(~0U, word, member);
    T theirs;
    memcpy(&theirs, words, sizeof theirs);
    return theirs;
}
#define GM_OF_MEMBER(value, member) gm_of_member(value, member)
#else
#define GM_OF_MEMBER(value, member) ((void)(member), value)
#endif

/* A member's way through a box, by row and then column. It may end past the last row. */
typedef struct {
    int x, y;
} gm_stroll;

GM_INLINE gm_stroll gm_stroll_start(int width)
{
    gm_stroll at = {gm_member() % width, gm_member() / width};
    return at;
}

GM_INLINE void gm_stroll_on(gm_stroll *at, int width)
{
    for (at->x += GM_TEAM; at->x >= width; at->x -= width)
        at->y++;
}

/* Whether the leader, which is hindmost, is still in the box. */
GM_INLINE bool gm_strolls_within(gm_stroll at, int height)
{
    return gm_votes(at.y < height);
}
