// Indices, barriers, warps, memory and atomics. A block has 64 threads.
#pragma once

#include "probe.cuh"

PTXACT_EXTERN_SHARED(Cell, dynamic_cells);
PTXACT_EXTERN_SHARED(std::uint64_t, dynamic_words);

#define PROBE_SHUFFLES(value, ...)                  \
  PROBE(__shfl_sync(all, value, __VA_ARGS__));      \
  PROBE(__shfl_up_sync(all, value, __VA_ARGS__));   \
  PROBE(__shfl_down_sync(all, value, __VA_ARGS__)); \
  PROBE(__shfl_xor_sync(all, value, __VA_ARGS__))
#define PROBE_VOTES(mask)                               \
  PROBE(__ballot_sync(mask, a & 1));                    \
  PROBE(__any_sync(mask, seldom));                      \
  PROBE(__all_sync(mask, !seldom));                     \
  PROBE(__uni_sync(mask, seldom));                      \
  PROBE(__match_any_sync(mask, a & 3));                 \
  PROBE(__match_any_sync(mask, wide));                  \
  PROBE(__match_all_sync(mask, seldom, &equal));        \
  PROBE(__match_all_sync(mask, seldom, &equal), equal); \
  PROBE(__reduce_add_sync(mask, a));                    \
  PROBE(__reduce_add_sync(mask, sa));                   \
  PROBE(__reduce_min_sync(mask, a));                    \
  PROBE(__reduce_min_sync(mask, sa));                   \
  PROBE(__reduce_max_sync(mask, a));                    \
  PROBE(__reduce_max_sync(mask, sa));                   \
  PROBE(__reduce_and_sync(mask, ~(1U << (a % 31))));    \
  PROBE(__reduce_or_sync(mask, 1U << (a % 31)));        \
  PROBE(__reduce_xor_sync(mask, a))

__device__ inline void warps(Probes& probes) {
  constexpr unsigned all = 0xffffffff;
  const unsigned a = probes.in.word[0];
  const int sa = a;
  const int lane = probes.in.word[1];
  const auto wide = probes.in.wide[0];
  const int width = 1 << (probes.index / 32 % 6);
  const int seldom = a % 61 == 7;
  int equal = 0;
  PROBE_SHUFFLES(a, lane);
  PROBE_SHUFFLES(a, lane, width);
  PROBE_SHUFFLES(wide, 5, width);
  PROBE_SHUFFLES(static_cast<short>(a), 1);
  PROBE_SHUFFLES(from_bits<float>(a), 16);
  PROBE_SHUFFLES(from_bits<double>(wide), 2);
  PROBE_SHUFFLES(from_bits<half>(a), 3);
  PROBE_SHUFFLES(from_bits<half2>(a), 3);
  PROBE_SHUFFLES(from_bits<nv_bfloat16>(a), 3);
  PROBE_SHUFFLES(from_bits<nv_bfloat162>(a), 3);
  PROBE_VOTES(all);

  const unsigned odd = __ballot_sync(all, lane & 1);
  const unsigned own_side = (lane & 1) != 0 ? odd : ~odd;
  PROBE_VOTES(own_side);
  PROBE(__shfl_sync(own_side, a, __ffs(own_side) - 1));

  // The others leave, and the mask still names them.
  if (probes.thread % 32 >= 20) return;
  PROBE(__ballot_sync(all, a & 2));
  PROBE(__all_sync(all, !seldom));
  PROBE(__shfl_xor_sync(all, a, 2));
}

__device__ inline void blocks(Probes& probes) {
  __shared__ alignas(16) unsigned words[64];
  extern __shared__ Cell dynamic_cells[];
  extern __shared__ std::uint64_t dynamic_words[];
  const unsigned a = probes.in.word[0];
  const unsigned thread = probes.thread;
  PROBE(folded(make_uint3(threadIdx.x, threadIdx.y, threadIdx.z)));
  PROBE(folded(make_uint3(blockIdx.x, blockIdx.y, blockIdx.z)));
  PROBE(folded(make_uint3(blockDim.x, blockDim.y, blockDim.z)));
  PROBE(folded(make_uint3(gridDim.x, gridDim.y, gridDim.z)));
  PROBE(warpSize);
  words[thread] = a;
  dynamic_cells[thread] = {{probes.in.wide[0], probes.in.wide[1]}};
  PROBE(__syncwarp(), words[thread ^ 31]);
  PROBE(__syncthreads(), words[63 - thread]);
  PROBE(dynamic_words[127 - thread]);
  PROBE(__syncthreads_count(a & 1));
  PROBE(__syncthreads_or(a % 127 == 7));
  PROBE(__syncthreads_and(a % 127 != 7));
  PROBE(atomicAdd(&words[0], a), __syncthreads(), words[0]);
  PROBE(__isShared(&words[thread]));
  PROBE(__isShared(&dynamic_words[thread]));
  PROBE(__isShared(&probes.cell));
  PROBE(__threadfence_block(), __threadfence(), __threadfence_system(), __nanosleep(1), a);
  PROBE(thread < 64 ? a : (__trap(), 0));

  auto* const pair = reinterpret_cast<half2*>(&probes.cell);
  PROBE(__ldg(&probes.in.word[0]));
  PROBE(__ldg(reinterpret_cast<const float2*>(probes.in.f64)));
  PROBE(__ldca(&probes.in.word[1]));
  PROBE(__stcg(pair, from_bits<half2>(a)), __syncwarp(), __ldcg(pair));
  PROBE(__stcs(probes.cell.words, 5), __syncwarp(), __ldcs(probes.cell.words));
  PROBE(__stwb(probes.cell.words, 6), __syncwarp(), __ldcv(probes.cell.words));
  PROBE(__stwt(probes.cell.words, 7), __syncwarp(), __ldlu(probes.cell.words));

  // Threads that have returned count as arrived, and cast no vote.
  if (thread >= 41 || thread % 7 == 3) return;
  PROBE(words[thread] = ~a, __syncthreads(), words[40]);
  PROBE(__syncthreads_count(a & 1));
  PROBE(__syncthreads_count(1));
  PROBE(__syncthreads_or(a % 127 == 7));
  PROBE(__syncthreads_and(a % 127 != 7));
}

/// What `operation` returns and what it leaves, when it starts from `first`.
template <class T, class Operation>
__device__ std::uint64_t outcome(Cell& cell, T first, Operation operation) {
  T* const address = reinterpret_cast<T*>(&cell);
  *address = first;
  const T returned = operation(address);
  const T both[] = {returned, *address};
  return folded(both);
}

#define PROBE_ATOMIC(name, first, ...)                  \
  probes.record(#name "(" #first ", " #__VA_ARGS__ ")", \
                outcome(cell, first, [&](auto* p) { return name(p, __VA_ARGS__); }))
#define PROBE_SCOPES(name, ...)            \
  PROBE_ATOMIC(name, __VA_ARGS__);         \
  PROBE_ATOMIC(name##_block, __VA_ARGS__); \
  PROBE_ATOMIC(name##_system, __VA_ARGS__)
#define PROBE_INTEGER_ATOMICS(name) \
  PROBE_SCOPES(name, a, b);         \
  PROBE_ATOMIC(name, sa, sb);       \
  PROBE_ATOMIC(name, x, y)

template <bool InShared>
__device__ void atomics(Probes& probes) {
  __shared__ Cell shared_cells[64];
  Cell& cell = InShared ? shared_cells[probes.thread] : probes.cell;
  const Operands& in = probes.in;
  const unsigned a = in.word[0], b = in.word[1], c = in.word[2];
  const int sa = a, sb = b;
  const unsigned long long x = in.wide[0], y = in.wide[1];
  const long long sx = x, sy = y;
  PROBE_INTEGER_ATOMICS(atomicAdd);
  PROBE_INTEGER_ATOMICS(atomicExch);
  PROBE_INTEGER_ATOMICS(atomicMin);
  PROBE_INTEGER_ATOMICS(atomicMax);
  PROBE_INTEGER_ATOMICS(atomicAnd);
  PROBE_INTEGER_ATOMICS(atomicOr);
  PROBE_INTEGER_ATOMICS(atomicXor);
  PROBE_ATOMIC(atomicMin, sx, sy);
  PROBE_ATOMIC(atomicMax, sx, sy);
  PROBE_ATOMIC(atomicAnd, sx, sy);
  PROBE_ATOMIC(atomicOr, sx, sy);
  PROBE_ATOMIC(atomicXor, sx, sy);
  PROBE_SCOPES(atomicSub, a, b);
  PROBE_ATOMIC(atomicSub, sa, sb);
  PROBE_SCOPES(atomicInc, a, b);
  PROBE_SCOPES(atomicDec, a, b);
  PROBE_SCOPES(atomicCAS, a, b, c);
  PROBE_ATOMIC(atomicCAS, sa, sb, 9);
  PROBE_ATOMIC(atomicCAS, x, y, 9ULL);
  PROBE_ATOMIC(atomicCAS, in.f16[0], in.f16[1], in.f16[2]);
  PROBE_ATOMIC(atomicExch, from_bits<float>(a), from_bits<float>(b));
  PROBE_SCOPES(atomicAdd, from_bits<float>(in.f32[0]), from_bits<float>(in.f32[1]));
  PROBE_ATOMIC(atomicAdd, static_cast<double>(sx), static_cast<double>(sb));
  PROBE_ATOMIC(atomicAdd, from_bits<double>(in.f64[0]), from_bits<double>(in.f64[1]));
  PROBE_ATOMIC(atomicAdd, from_bits<half>(in.f16[0]), from_bits<half>(in.f16[1]));
  PROBE_ATOMIC(atomicAdd, from_bits<nv_bfloat16>(in.bf16[0]), from_bits<nv_bfloat16>(in.bf16[1]));
  PROBE_ATOMIC(atomicAdd, from_bits<half2>(in.f32[0]), from_bits<half2>(in.f32[1]));
  PROBE_ATOMIC(atomicAdd, from_bits<nv_bfloat162>(in.f32[0]), from_bits<nv_bfloat162>(in.f32[1]));
  const Cell first{{x, a % 2}};
  const Cell second{{y, b % 2}};
  PROBE_SCOPES(atomicExch, first, second);
  PROBE_SCOPES(atomicCAS, first, second, Cell{{9, c}});
  if constexpr (!InShared) {
    const auto four = from_bits<float4>(in.f32);
    PROBE_SCOPES(atomicAdd, make_float2(four.x, four.y), make_float2(four.z, four.w));
    PROBE_SCOPES(atomicAdd, four, make_float4(four.w, four.x, four.y, four.z));
  }
}
