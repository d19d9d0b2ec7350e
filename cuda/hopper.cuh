/* Instructions of compute capability 9.0: barriers that count bytes, bulk copies into shared memory, and
 * stores into the shared memory of another block of a cluster. Code for older cards traps, and is never
 * launched. */
#pragma once

#include "grid.cuh"

/* CUDA knows them all from 12.1 on. */
#define HOPPER_TOOLKIT (CUDART_VERSION >= 12010)

#if __CUDA_ARCH__ >= 900 && HOPPER_TOOLKIT
#define HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define HOPPER(...) __trap()
#pragma nv_diag_suppress declared_but_not_referenced
#endif

/* CUDA 12.8 added two things. One is copies that name the block's own shared memory: compute capability 12.0
 * makes a system call of the others. The other is fences for shared memory alone, by which barriers can have
 * the cluster's scope and not wait for global memory. Older toolkits get the block's scope, which is enough
 * on 9.0, where shared memory has no cache. */
#if CUDART_VERSION >= 12080
#define OWN_SHARED ".shared::cta"
#define CLUSTER_SCOPE ".relaxed.cluster"
#define RELEASE_SHARED "fence.release.sync_restrict::shared::cta.cluster;"
#define ACQUIRE_SHARED "fence.acquire.sync_restrict::shared::cluster.cluster;"
#else
#define OWN_SHARED ".shared::cluster"
#define CLUSTER_SCOPE ""
#define RELEASE_SHARED ""
#define ACQUIRE_SHARED ""
#endif

enum { LARGEST_CLUSTER = 8 };

/* Addresses in shared memory have 32 bits. */
SITE_FN uint32_t shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* The same place in the shared memory of another block. */
SITE_FN uint32_t address_in_block(const void *pointer, int rank) {
    uint32_t address = shared_address(pointer);
    HOPPER("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

SITE_FN void sync_cluster(void) {
    HOPPER("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

/* Bulk copies reach shared memory by a path of their own, which __syncthreads() does not order. A thread
 * calls this between its use of a place and the synchronisation after which a copy may overwrite it. */
SITE_FN void fence_before_copies(void) {
    HOPPER("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Lives in shared memory. A phase ends when all arrivals, and all the bytes that they announced, are in. */
struct counting_barrier {
    uint64_t state;

    __device__ void start(int arrivals) {
        HOPPER("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
               : "memory");
    }

    __device__ void arrive_expecting(uint32_t bytes) {
        HOPPER("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
               "r"(bytes)
               : "memory");
    }

    __device__ void arrive_in_block(int rank) {
        HOPPER(RELEASE_SHARED "mbarrier.arrive" CLUSTER_SCOPE
                              ".shared::cluster.b64 _, [%0];" ::"r"(address_in_block(this, rank))
               : "memory");
    }

    __device__ void wait(int phase) {
        for (uint32_t ended = 0; !ended;)
            HOPPER("{ .reg .pred ended; mbarrier.try_wait.parity" CLUSTER_SCOPE
                   ".shared::cta.b64 ended, [%1], %2; selp.u32 %0, 1, 0, ended; }"
                   : "=r"(ended)
                   : "r"(shared_address(this)), "r"(phase & 1)
                   : "memory");
        HOPPER(ACQUIRE_SHARED ::: "memory");
    }

    __device__ void copy(void *to, const void *from, uint32_t bytes) {
        HOPPER("cp.async.bulk" OWN_SHARED
               ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
               "l"(from), "r"(bytes), "r"(shared_address(this))
               : "memory");
    }

    /* Stores at `to` in another block, and counts the bytes on that block's barrier. */
    __device__ void store_in_block(int rank, const cplx *to, cplx value) {
        HOPPER("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2." BY_PRECISION(
                   "f32", "f64") " [%0], {%1, %2}, [%3];" ::"r"(address_in_block(to, rank)),
               BY_PRECISION("f", "d")(value.re), BY_PRECISION("f", "d")(value.im),
               "r"(address_in_block(this, rank))
               : "memory");
    }
};
