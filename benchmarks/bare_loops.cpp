// The limits that kernels are measured against, for the one target in HWY_BASELINE_TARGETS. They are not exact.
#include "contenders.hpp"
#include "simd/half_arithmetic.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {
namespace {

template <Op Operation, Type Lane>
void convert_operate_convert(const Form& form, const Arrays& arrays) {
  for_each_vector(form, arrays, [](const void* a, const void* b, const void* c, std::size_t lane) HWY_ATTR {
    if constexpr (Lane == Type::bf16) {
      const S16 x = load(s16, a, lane);
      const S16 y = load(s16, b, lane);
      const S16 z = Operation == Op::fma ? load(s16, c, lane) : Zero(s16);
      return upper_halves(BitCast(u32, operate<Operation>(even_bf16(x), even_bf16(y), even_bf16(z))),
                          BitCast(u32, operate<Operation>(odd_bf16(x), odd_bf16(y), odd_bf16(z))));
    } else if constexpr (Lane == Type::f64) {
      const F64 z = Operation == Op::fma ? load(f64, c, lane) : Zero(f64);
      return operate<Operation>(load(f64, a, lane), load(f64, b, lane), z);
    } else {
      const F32 z = Operation == Op::fma ? load_as_f32<Lane>(c, lane) : Zero(f32);
      const F32 result = operate<Operation>(load_as_f32<Lane>(a, lane), load_as_f32<Lane>(b, lane), z);
      if constexpr (Lane == Type::f16) {
        return BitCast(narrow<std::uint16_t>, DemoteTo(narrow<hwy::float16_t>, result));
      } else {
        return result;
      }
    }
  });
}

template <Type Lane>
benchmarks::Loop arithmetic_loop(Op op) {
  if (op == Op::fma) return convert_operate_convert<Op::fma, Lane>;
  return op == Op::mul ? convert_operate_convert<Op::mul, Lane> : convert_operate_convert<Op::add, Lane>;
}

#if HWY_TARGET == HWY_AVX3
/// In assembly, since this target does not include the instruction.
void dot_product(const Form& form, const Arrays& arrays) {
  map_lanes<3>(s32, form, arrays, [](S32 a, S32 b, S32 c) HWY_ATTR {
    asm("vpdpbusd %2, %1, %0" : "+v"(c.raw) : "v"(a.raw), "v"(b.raw));
    return c;
  });
}

benchmarks::Loop dot_loop() { return __builtin_cpu_supports("avx512vnni") ? dot_product : nullptr; }
#elif HWY_TARGET == HWY_AVX2
/// AVX2 has no `vpdpbusd`. This is its usual stand-in, which saturates.
void dot_product(const Form& form, const Arrays& arrays) {
  map_lanes<3>(s32, form, arrays, [](S32 a, S32 b, S32 c) HWY_ATTR {
    return c + S32{_mm256_madd_epi16(_mm256_maddubs_epi16(a.raw, b.raw), _mm256_set1_epi16(1))};
  });
}

benchmarks::Loop dot_loop() { return dot_product; }
#else
benchmarks::Loop dot_loop() { return nullptr; }
#endif

}  // namespace
}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

ptxact::benchmarks::Loop ptxact::benchmarks::BARE_LOOP(const Form& form) {
  using namespace simd::HWY_NAMESPACE;
  if (form.family == Family::dot) return dot_loop();
  if (form.result.type == Type::f64) return arithmetic_loop<Type::f64>(form.op);
  if (form.result.type == Type::f32) return convert_operate_convert<Op::fma, Type::f32>;
  return form.result.type == Type::f16 ? arithmetic_loop<Type::f16>(form.op) : arithmetic_loop<Type::bf16>(form.op);
}
