/* Work on raw payloads: checksums, and copying links between encodings. */
#include "runtime.cuh"

#include "site/raw.h"

enum { THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 8 };

static int blocks_for(uint64_t items) {
    uint64_t needed = (items + THREADS - 1) / THREADS,
             resident = BLOCKS_PER_MULTIPROCESSOR * gpu().multiprocessors;
    return (int)(needed < resident ? needed : resident);
}

#define EACH_ITEM(n, count)                                                                                  \
    for (uint64_t n = blockIdx.x * THREADS + threadIdx.x; n < (count); n += gridDim.x * THREADS)

__device__ static struct checksum running_checksum;

__device__ static void publish(struct checksum own, enum checksum_kind kind) {
    for (int distance = 16; distance > 0; distance /= 2)
        own = checksum_join(kind, own,
                            {__shfl_xor_sync(~0u, own.a, distance), __shfl_xor_sync(~0u, own.b, distance)});
    if (threadIdx.x % 32 != 0)
        return;
    if (kind == CHECKSUM_NERSC)
        atomicAdd(&running_checksum.a, own.a);
    else
        atomicXor(&running_checksum.a, own.a);
    atomicXor(&running_checksum.b, own.b);
}

/* CRC-32 a word at a time: table[k][i] is the remainder of byte i followed by k zero bytes. */
__global__ static void sum_site_crcs(const uint2 *raw, uint64_t pairs_per_site, uint64_t first_site,
                                     uint64_t sites) {
    static_assert(THREADS == 256, "a thread fills one entry of each table");
    __shared__ uint32_t table[4][THREADS];
    uint32_t remainder = threadIdx.x;
    for (int k = 0; k < 4; k++) {
        for (int bit = 0; bit < 8; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
        table[k][threadIdx.x] = remainder;
    }
    __syncthreads();
    auto shifted = [&](uint32_t crc) {
        return table[3][crc & 255] ^ table[2][crc >> 8 & 255] ^ table[1][crc >> 16 & 255] ^
               table[0][crc >> 24];
    };

    struct checksum own = {};
    EACH_ITEM(n, sites) {
        uint32_t crc = ~0u;
#pragma unroll 4
        for (uint64_t i = 0; i < pairs_per_site; i++) {
            uint2 pair = raw[n * pairs_per_site + i];
            crc = shifted(shifted(crc ^ pair.x) ^ pair.y);
        }
        own = checksum_join(CHECKSUM_SCIDAC, own, rotated_pair(~crc, first_site + n));
    }
    publish(own, CHECKSUM_SCIDAC);
}

__global__ static void sum_words(const uint32_t *raw, struct encoding encoding, uint64_t first_word,
                                 uint64_t words) {
    struct checksum own = {};
    EACH_ITEM(n, words)
    own = checksum_join(encoding.checksum, own, word_checksum(raw[n], first_word + n, encoding));
    publish(own, encoding.checksum);
}

struct checksum gpu_checksum(const void *raw, struct encoding encoding, int colors, uint64_t first_site,
                             uint64_t sites) {
    struct checksum total = {};
    if (encoding.checksum == CHECKSUM_NONE)
        return total;
    uint64_t words = site_bytes(&encoding, colors) / sizeof(uint32_t);
    cudaStream_t stream = gpu().stream;
    note(cudaMemcpyToSymbolAsync(running_checksum, &total, sizeof total, 0, cudaMemcpyHostToDevice, stream));
    if (encoding.checksum == CHECKSUM_SCIDAC)
        launch(sum_site_crcs, blocks_for(sites), THREADS, 0, (const uint2 *)raw, words / 2, first_site,
               sites);
    else
        launch(sum_words, blocks_for(sites * words), THREADS, 0, (const uint32_t *)raw, encoding,
               first_site * words, sites * words);
    note(
        cudaMemcpyFromSymbolAsync(&total, running_checksum, sizeof total, 0, cudaMemcpyDeviceToHost, stream));
    note(cudaStreamSynchronize(stream));
    return total;
}

__global__ static void recode(const __grid_constant__ struct recoding task, unsigned directions,
                              uint64_t reals) {
    EACH_ITEM(n, reals) {
        uint64_t link = task.colors == 3 ? n / 18 : n / 8;
        if (directions >> link % DIRECTIONS & 1)
            recode_real(&task, link, (int)(n - link * 2 * task.colors * task.colors));
    }
}

void gpu_recode_links(void *to, struct encoding to_encoding, const void *from, struct encoding from_encoding,
                      int colors, unsigned directions, uint64_t sites) {
    uint64_t reals = sites * DIRECTIONS * 2 * colors * colors;
    launch(recode, blocks_for(reals), THREADS, 0, recoding{to, from, to_encoding, from_encoding, colors},
           directions, reals);
}
