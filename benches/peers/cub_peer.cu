// Times one of CUB's primitives, chosen by a macro, and prints a JSON line for each case.
// The arguments come in threes: the case's name, the log2 of its length, and the kind of keys.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <cub/cub.cuh>

using u32 = std::uint32_t;
using Clock = std::chrono::steady_clock;

constexpr int SAMPLES = 5;
constexpr int MAX_REPETITIONS = 50;
constexpr double WARM_UP_SECONDS = 0.4;
constexpr double SAMPLE_SECONDS = 0.5;

static void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "cub: %s\n", what);
        std::exit(1);
    }
}

static void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

// A hash, which makes the random keys. Sums of it also tell whether two arrays hold the same values.
__host__ __device__ static u32 mix(std::uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebull;
    return u32(x >> 32);
}

enum Keys { RANDOM, SKEWED, EQUAL, SORTED };

__global__ static void fill(u32 *keys, u32 *values, int bits, Keys kind) {
    const std::uint64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    const u32 skewed = mix(4 * i) & mix(4 * i + 1) & mix(4 * i + 2) & mix(4 * i + 3);
    keys[i] = kind == RANDOM ? mix(i) : kind == SKEWED ? skewed : kind == EQUAL ? 7 : u32(i << (32 - bits));
#ifdef COMPACT
    values[i] = mix(~i) & 1;
#else
    values[i] = u32(i);
#endif
}

struct Arrays {
    int len;
    u32 *keys, *values, *out, *out_values;

    std::vector<u32> read(const u32 *array, size_t count) const {
        std::vector<u32> host(count);
        check(cudaMemcpy(host.data(), array, 4 * count, cudaMemcpyDeviceToHost));
        return host;
    }
};

static cudaError_t run(const Arrays &a, void *scratch, size_t &bytes) {
#if defined(REDUCE)
    return cub::DeviceReduce::Sum(scratch, bytes, a.keys, a.out, a.len);
#elif defined(SCAN)
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, a.keys, a.out, a.len);
#elif defined(COMPACT)
    return cub::DeviceSelect::Flagged(scratch, bytes, a.keys, a.values, a.out, a.out_values, a.len);
#elif defined(KEYS)
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, a.keys, a.out, a.len);
#elif defined(PAIRS)
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, a.keys, a.out, a.values, a.out_values, a.len);
#endif
}

static bool is_right(const Arrays &a) {
    const std::vector<u32> keys = a.read(a.keys, a.len), out = a.read(a.out, a.len);
    u32 sum = 0;
    bool right = true;
#if defined(REDUCE)
    for (u32 key : keys) sum += key;
    right = out[0] == sum;
#elif defined(SCAN)
    for (int i = 0; i < a.len; sum += keys[i++]) right &= out[i] == sum;
#elif defined(COMPACT)
    const std::vector<u32> flags = a.read(a.values, a.len);
    for (int i = 0; i < a.len; i++) right &= !flags[i] || out[sum++] == keys[i];
    right &= a.read(a.out_values, 1)[0] == sum;
#else
    for (int i = 0; i < a.len; i++) sum += mix(keys[i]) - mix(out[i]);
    right = sum == 0 && std::is_sorted(out.begin(), out.end());
#endif
#ifdef PAIRS
    const std::vector<u32> order = a.read(a.out_values, a.len);
    for (int i = 0; i < a.len; i += 257) right &= keys[order[i]] == out[i];
#endif
    return right;
}

static double since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

static void measure(const char *name, int bits, Keys kind) {
    Arrays a{1 << bits};
    for (u32 **array : {&a.keys, &a.values, &a.out, &a.out_values}) check(cudaMalloc(array, size_t(4) << bits));
    fill<<<a.len / 256, 256>>>(a.keys, a.values, bits, kind);
    void *scratch = nullptr;
    size_t bytes = 0;
    check(run(a, nullptr, bytes));
    check(cudaMalloc(&scratch, bytes));
    const auto sample = [&](int repetitions) {
        const auto start = Clock::now();
        for (int i = 0; i < repetitions; i++) check(run(a, scratch, bytes));
        check(cudaDeviceSynchronize());
        return since(start) / repetitions;
    };

    sample(1);
    require(is_right(a), "wrong output");
    double estimate = 0;
    for (const auto start = Clock::now(); since(start) < WARM_UP_SECONDS;) estimate = sample(3);
    const int repetitions = std::clamp(int(SAMPLE_SECONDS / estimate), 1, MAX_REPETITIONS);
    std::vector<double> times(SAMPLES);
    for (double &time : times) time = sample(repetitions);
    std::sort(times.begin(), times.end());
    std::printf(
        "{\"case\": \"%s\", \"impl\": \"cub\", \"seconds\": %e, \"error\": 0, \"repetitions\": %d, \"version\": \"%d.%d\"}\n",
        name, times[SAMPLES / 2], repetitions, CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
    std::fflush(stdout);
    for (void *array : std::vector<void *>{a.keys, a.values, a.out, a.out_values, scratch}) check(cudaFree(array));
}

int main(int count, char **arguments) {
    for (int i = 1; i + 2 < count; i += 3) {
        const std::string kind = arguments[i + 2];
        measure(arguments[i], std::atoi(arguments[i + 1]),
                kind == "skewed" ? SKEWED : kind == "equal" ? EQUAL : kind == "sorted" ? SORTED : RANDOM);
    }
}
