// Kernels that nobody tuned for, each timed beside the same work as a scalar loop on the CPU. Build it with
// `-O2 -Xcompiler -fno-tree-vectorize`, and run it under `ptxact emulate --threads 1`. Each line has a name and two
// times in seconds, apart by tabs. Arguments choose the lines whose names contain them.
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

#define BOTH __host__ __device__

namespace {

using Word = std::uint32_t;
using Long = std::uint64_t;

constexpr Word most_items = 1 << 21;
constexpr Word block_size = 256;

BOTH Word scramble(Word x) {
  x = (x ^ (x >> 15)) * 0x2c1b3c6dU;
  x = (x ^ (x >> 12)) * 0x297a2d39U;
  return x ^ (x >> 15);
}

struct Data {
  /// Random, and small whole numbers, so that sums are exact in any order.
  const Word* words;
  const float* floats;
  /// Where the rows of a sparse matrix start. One in fifty is long.
  const Word* rows;
  Word* out;

  BOTH float* float_out() const { return reinterpret_cast<float*>(out); }
};

template <class T>
BOTH void add_to(T* total, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  *total += value;
#endif
}

// Work for which each thread does one item, by itself.

BOTH void count_keys(Data data, Word i) { add_to(&data.out[data.words[i] >> 17], 1U); }
BOTH void total_up(Data data, Word i) { add_to(data.float_out(), data.floats[i]); }
BOTH void scale(Data data, Word i) { data.float_out()[i] = (3 * data.floats[i]) - 2; }

BOTH void sum_slice(Data data, Word i) {
  Word total = 0;
  for (Word k = 0; k < most_items / 1024; ++k) total += data.words[(i * (most_items / 1024)) + k];
  data.out[i] = total;
}

BOTH void checksum(Data data, Word /*i*/) {
  Word state = 1;
  for (Word k = 0; k < most_items / 4; ++k) data.out[k] = state = (state * 33) ^ data.words[k];
}

BOTH void brightness(Data data, Word i) {
  const std::uint8_t* const pixel = reinterpret_cast<const std::uint8_t*>(data.words) + (std::size_t{3} * i);
  reinterpret_cast<std::uint8_t*>(data.out)[i] = static_cast<std::uint8_t>((pixel[0] + (2 * pixel[1]) + pixel[2]) / 4);
}

BOTH void advance_body(Data data, Word i) {
  const float* const body = data.floats + (std::size_t{6} * i);
  float* const moved = data.float_out() + (std::size_t{6} * i);
  for (int axis = 0; axis < 3; ++axis) {
    moved[axis] = body[axis] + body[axis + 3];
    moved[axis + 3] = body[axis + 3] - body[axis];
  }
}

BOTH void special_functions(Data data, Word i) {
  const double x = data.floats[i] + 0.25;
  data.out[i] = static_cast<Word>(1000 * (cos(x) + log(x) + exp(x / 3) + pow(x, 1.7)));
}

BOTH void resample(Data data, Word i) {
  Word x = data.words[i];
  for (Word tries = x % 200 == 0 ? 4000 : 3; tries != 0; --tries) x = scramble(x - tries);
  data.out[i] = x;
}

BOTH void modular_powers(Data data, Word i) {
  const Long modulus = data.words[i + 1] | 3;
  Long x = data.words[i];
  for (int k = 0; k < 20; ++k) x = ((x * x) + ((x << 24) / modulus)) % modulus;
  data.out[i] = static_cast<Word>(x);
}

BOTH __noinline__ Word fold(Word state, Word value) { return (state >> 2) + (value * 7); }

BOTH void call_in_loop(Data data, Word i) {
  Word state = 0;
  for (Word k = 0; k < 48; ++k) state = fold(state, data.words[i] ^ k);
  data.out[i] = state;
}

BOTH __noinline__ Word descend(Word node, int levels) {  // NOLINT(misc-no-recursion)
  if (levels == 0 || node % 7 == 0) return node;
  return descend(scramble(node), levels - 1) + scramble(descend(scramble(~node), levels - 1));
}

BOTH void search_tree(Data data, Word i) { data.out[i] = descend(data.words[i], 7); }

BOTH void sparse_row(Data data, Word i) {
  float total = 0;
  for (Word k = data.rows[i]; k < data.rows[i + 1]; ++k) total += data.floats[k] * data.floats[data.words[k] >> 16];
  data.float_out()[i] = total;
}

BOTH void common_divisor(Data data, Word i) {
  Word a = (data.words[i] >> 8) | 1;
  Word b = (data.words[i + 1] >> 8) | 1;
  while (a != b) {
    const Word difference = a < b ? b - a : a - b;
    a = a < b ? a : b;
    for (b = difference; b % 2 == 0;) b /= 2;
  }
  data.out[i] = a;
}

BOTH void follow_links(Data data, Word i) {
  Word node = i;
  for (int k = 0; k < 100; ++k) node = data.words[node] >> 16;
  data.out[i] = node;
}

BOTH void rank_window(Data data, Word i) {
  constexpr int size = 21;
  Word sorted[size];
  for (int k = 0; k < size; ++k) {
    int place = k;
    for (; place != 0 && sorted[place - 1] < data.words[i + k]; --place) sorted[place] = sorted[place - 1];
    sorted[place] = data.words[i + k];
  }
  data.out[i] = sorted[size / 3];
}

/// Two values an item. They stay small whole numbers, which f16 holds.
BOTH void half_pairs(Data data, Word i) {
  const float2 given = reinterpret_cast<const float2*>(data.floats)[i];
  float2 result = given;
#ifdef __CUDA_ARCH__
  const __half2 x = __float22half2_rn(given);
  __half2 y = x;
  for (int k = 0; k < 12; ++k) y = __hmin2(__hfma2(y, x, -y), x + x);
  result = __half22float2(y);
#else
  for (int k = 0; k < 12; ++k) {
    result.x = std::min((result.x * given.x) - result.x, 2 * given.x);
    result.y = std::min((result.y * given.y) - result.y, 2 * given.y);
  }
#endif
  data.out[i] = static_cast<Word>((8 * result.x) + result.y + 64);
}

constexpr Word image_width = 1024;

BOTH void laplacian(Data data, Word x, Word y) {
  if (x == 0 || y == 0 || x == image_width - 1 || y == (most_items / image_width) - 1) return;
  const Word at = (y * image_width) + x;
  const float* const image = data.floats;
  data.float_out()[at] =
      image[at - 1] + image[at + 1] + image[at - image_width] + image[at + image_width] - (4 * image[at]);
}

/// One round of an odd-even sort, for the pair that a thread has.
BOTH void order_pair(Word* keys, Word pair, Word round) {
  const Word left = (2 * pair) + (round % 2);
  if (left + 1 == 2 * block_size || keys[left] <= keys[left + 1]) return;
  const Word larger = keys[left];
  keys[left] = keys[left + 1];
  keys[left + 1] = larger;
}

constexpr Word sorting_rounds = 64;

__device__ Word own_index() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

template <void (*Work)(Data, Word)>
__global__ void each_item(Data data) {
  Work(data, own_index());
}

__global__ void strided_scale(Data data) {
  for (Word i = own_index(); i < most_items; i += gridDim.x * blockDim.x) scale(data, i);
}

__global__ void image_laplacian(Data data) { laplacian(data, own_index(), (blockIdx.y * blockDim.y) + threadIdx.y); }

__global__ void warp_maxima(Data data) {
  Word largest = data.words[own_index()];
  for (int apart = 1; apart < 32; apart *= 2) largest = max(largest, __shfl_xor_sync(~0U, largest, apart));
  if (own_index() % 32 == 0) data.out[own_index() / 32] = largest;
}

__global__ void count_bytes(Data data) {
  __shared__ Word counts[block_size];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (Word i = own_index(); i < most_items; i += gridDim.x * blockDim.x)
    atomicAdd(&counts[reinterpret_cast<const std::uint8_t*>(data.words)[i]], 1U);
  __syncthreads();
  atomicAdd(&data.out[threadIdx.x], counts[threadIdx.x]);
}

__global__ void sort_rounds(Data data) {
  __shared__ Word keys[2 * block_size];
  const Word first = 2 * blockIdx.x * block_size;
  for (Word i = threadIdx.x; i < 2 * block_size; i += block_size) keys[i] = data.words[first + i];
  for (Word round = 0; round < sorting_rounds; ++round) {
    __syncthreads();
    order_pair(keys, threadIdx.x, round);
  }
  __syncthreads();
  for (Word i = threadIdx.x; i < 2 * block_size; i += block_size) data.out[first + i] = keys[i];
}

// These two are timed beside themselves.

__global__ void decay(Data data, float start) {
  float x = start * (data.floats[own_index()] + 1);
#pragma unroll 8
  for (int k = 0; k < 4000; ++k) x = fmaf(x, 0.75F, start);
  data.float_out()[own_index()] = x;
}

/// Each block waits for the one whose turn comes before its own, which is most often a later block.
__global__ void take_turns(Data data) {
  volatile Word* const ended = data.out;
  const Word turn = blockIdx.x * 157 % gridDim.x;
  if (threadIdx.x != 0) return;
  while (turn != 0 && ended[turn - 1] == 0) {
  }
  ended[turn] = 1;
}

template <class T>
T* allocate(std::size_t count) {
  T* array = nullptr;
  if (cudaMallocManaged(&array, count * sizeof(T)) != cudaSuccess) std::abort();
  return array;
}

class Timer {
 public:
  using Work = std::function<void(Data)>;

  explicit Timer(std::vector<std::string> wanted) : wanted_(std::move(wanted)) {
    auto* const words = allocate<Word>(most_items + 32);
    auto* const floats = allocate<float>(most_items);
    auto* const rows = allocate<Word>((most_items / 32) + 1);
    for (Word i = 0; i < most_items + 32; ++i) words[i] = scramble(scramble(i) + 1);
    for (Word i = 0; i < most_items; ++i) floats[i] = static_cast<float>(words[i] % 3);
    rows[0] = 0;
    for (Word i = 0; i < most_items / 32; ++i)
      rows[i + 1] = rows[i] + (words[i] % 50 == 0 ? 250 : 2 + (words[i] >> 28));
    for (Data& side : sides_) side = {words, floats, rows, allocate<Word>(most_items)};
  }

  /// The least of five runs leaves out the lowering. Unless the two do different work, they must agree.
  void compare(const std::string& name, const Work& first, const Work& second, bool must_agree = true) const {
    const auto names = [&](const std::string& part) { return name.find(part) != std::string::npos; };
    if (!wanted_.empty() && std::none_of(wanted_.begin(), wanted_.end(), names)) return;
    double least[] = {HUGE_VAL, HUGE_VAL};
    for (int run = 0; run < 10; ++run) {
      const int side = run % 2;
      std::memset(sides_[side].out, 0, most_items * sizeof(Word));
      const std::clock_t start = std::clock();
      (side == 0 ? first : second)(sides_[side]);
      if (cudaDeviceSynchronize() != cudaSuccess) std::exit(EXIT_FAILURE);
      least[side] = std::min(least[side], static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    if (must_agree && std::memcmp(sides_[0].out, sides_[1].out, most_items * sizeof(Word)) != 0) {
      std::fprintf(stderr, "%s: the results differ\n", name.c_str());
      std::exit(EXIT_FAILURE);
    }
    std::printf("%s\t%g\t%g\n", name.c_str(), least[0], least[1]);
  }

  template <void (*Item)(Data, Word)>
  void items(const std::string& name, Word count, Word threads = block_size) const {
    compare(name, [=](Data data) { each_item<Item><<<count / threads, threads>>>(data); }, loop<Item>(count));
  }

  template <void (*Item)(Data, Word)>
  static Work loop(Word count) {
    return [=](Data data) {
      for (Word i = 0; i < count; ++i) Item(data, i);
    };
  }

 private:
  std::vector<std::string> wanted_;
  Data sides_[2]{};
};

void time_independent_threads(const Timer& timer) {
  timer.items<count_keys>("Global atomics", most_items);
  timer.items<total_up>("An atomic sum of floats", most_items);
  timer.items<scale>("Blocks of 32", most_items, 32);
  timer.items<sum_slice>("One block, a slice for each thread", 1024, 1024);
  timer.items<checksum>("One thread", 1, 1);
  timer.items<brightness>("Bytes", most_items);
  timer.items<advance_body>("Structures", most_items / 8);
  timer.items<half_pairs>("half2 arithmetic", most_items / 8);
  timer.items<special_functions>("f64 functions", most_items / 16);
  timer.items<resample>("A long tail", most_items / 32);
  timer.items<modular_powers>("64-bit division", most_items / 32);
  timer.items<call_in_loop>("Calls", most_items / 32);
  timer.items<search_tree>("Recursion", most_items / 256);
  timer.items<sparse_row>("Sparse matrix by vector", most_items / 32);
  timer.items<common_divisor>("Divergent loops", most_items / 64);
  timer.items<follow_links>("Linked lists", most_items / 64);
  timer.items<rank_window>("A local array", most_items / 64);
}

void time_other_kernels(const Timer& timer) {
  timer.compare(
      "A loop with the grid's stride", [](Data data) { strided_scale<<<120, block_size>>>(data); },
      Timer::loop<scale>(most_items));
  constexpr Word image_height = most_items / image_width;
  timer.compare(
      "A stencil",
      [](Data data) { image_laplacian<<<dim3(image_width / 16, image_height / 16), dim3(16, 16)>>>(data); },
      [](Data data) {
        for (Word y = 0; y < image_height; ++y) {
          for (Word x = 0; x < image_width; ++x) laplacian(data, x, y);
        }
      });
  timer.compare(
      "Shuffles", [](Data data) { warp_maxima<<<most_items / block_size, block_size>>>(data); },
      [](Data data) {
        for (std::size_t i = 0; i < most_items / 32; ++i)
          data.out[i] = *std::max_element(data.words + (32 * i), data.words + (32 * (i + 1)));
      });
  timer.compare(
      "Shared atomics", [](Data data) { count_bytes<<<50, block_size>>>(data); },
      [](Data data) {
        for (Word i = 0; i < most_items; ++i) ++data.out[reinterpret_cast<const std::uint8_t*>(data.words)[i]];
      });
  constexpr Word sorted_blocks = 128;
  timer.compare(
      "Sorting in shared memory", [](Data data) { sort_rounds<<<sorted_blocks, block_size>>>(data); },
      [](Data data) {
        std::copy_n(data.words, 2 * block_size * sorted_blocks, data.out);
        for (std::size_t block = 0; block < sorted_blocks; ++block) {
          for (Word round = 0; round < sorting_rounds; ++round) {
            for (Word pair = 0; pair < block_size; ++pair) order_pair(data.out + (2 * block * block_size), pair, round);
          }
        }
      });
}

void time_beside_themselves(const Timer& timer) {
  const auto decaying = [](float start) { return [=](Data data) { decay<<<64, block_size>>>(data, start); }; };
  timer.compare("Subnormals, over normal values", decaying(1e-41F), decaying(1), false);
  const auto waiting = [](int blocks) { return [=](Data data) { take_turns<<<blocks, 32>>>(data); }; };
  timer.compare("Waiting blocks, 4,001 over 401", waiting(4001), waiting(401), false);
}

}  // namespace

int main(int argc, char** argv) {
  const Timer timer({argv + 1, argv + argc});
  time_independent_threads(timer);
  time_other_kernels(timer);
  time_beside_themselves(timer);
}
