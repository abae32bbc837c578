// Without <ptxact/cutlass.hpp>, each way into CuTe's and CUTLASS's multiply-add rounds once on our types.
// .ci/stages/targets runs this. cutlass_gemm.cu has the other order of headers.
// clang-format off
#include <ptxact/packed.hpp>
#include <cutlass/array.h>
#include <cute/tensor.hpp>
// clang-format on

#include <cstdio>

namespace {

// (1 + 2^-10)^2 is 1 + 2^-9 + 2^-20, and only one rounding keeps the last term.
constexpr auto x = ptxact::from_bits<ptxact::half2>(0x3c013c01);
constexpr auto c = ptxact::from_bits<ptxact::half2>(0xbc02bc02);

template <class Call>
bool rounds_once(const char* name, const Call& call) {
  ptxact::half2 d = c;
  call(d);
  if (to_bits(d) != 0x00100010) std::printf("%s gives %08x\n", name, to_bits(d));
  return to_bits(d) == 0x00100010;
}

}  // namespace

int main() {
  using namespace cute;
  using Pairs = cutlass::Array<ptxact::half2, 1>;
  const bool passed =
      rounds_once("cute::fma", [](auto& d) { cute::fma(d, x, x, c); }) &&
      rounds_once("fma", [](auto& d) { fma(d, x, x, c); }) &&
      rounds_once("cute::fma of three", [](auto& d) { cute::fma(x, x, d); }) &&
      rounds_once("UniversalFMA", [](auto& d) { UniversalFMA<ptxact::half2>::fma(d, x, x, c); }) &&
      rounds_once("multiply_add", [](auto& d) { d = cutlass::multiply_add<ptxact::half2>()(x, x, c); }) &&
      rounds_once("an Array", [](auto& d) { d = cutlass::multiply_add<Pairs>()(Pairs{x}, Pairs{x}, Pairs{c})[0]; }) &&
      rounds_once("a float accumulator", [](auto& d) {
        float sum = 0;
        cute::fma(sum, x.x, x.x, static_cast<float>(c.x));
        d = ptxact::half2(sum);
      });
  ptxact::half2 d{};
  add(d, x, c);  // That these compile is the test.
  mul(d, x, c);
  return passed ? 0 : 1;
}
