// Test operands as a pure function of generator version, form, seed and index.
#pragma once

#include <cstdint>
#include <memory>
#include <ptxact/golden/batch.hpp>
#include <ptxact/lanes.hpp>
#include <vector>

namespace ptxact::golden {

/// A released version gives the same operands for ever. Any change to them is a new version.
inline constexpr int latest_generator = 3;
/// For millions of cases a form: it takes no time to set up, and makes several cases of each draw.
inline constexpr int bulk_generator = 1;

/// From generator 2 on, no row repeats among this many, unless the form has fewer inputs.
inline constexpr std::uint64_t distinct_rows = std::uint64_t{1} << 20;

/// Whether generator 1 has cases that were written for this form. The others get theirs from their signatures. Stored
/// vectors depend on the answer, so it never changes for a form.
constexpr bool has_own_cases(const Form& form) {
  switch (form.family) {
    case Family::f32x2:
    case Family::mixed:
    case Family::dot: return true;
    case Family::f32: return form.op <= Op::fma;
    case Family::f16:
    case Family::bf16: return !form.oob;
    case Family::approx: return lane_bits(form.result.type) == 16;
    case Family::cvt:
      return ptxact::detail::converts_within_32_bits(form) && form.rounding != Rounding::rs && !form.scaled;
    case Family::compare: return form.result.lanes == 2;
    case Family::bits: return form.op == Op::prmt || form.op == Op::lop3 || form.op == Op::shf;
    default: return false;
  }
}

class StructuralGenerator;

/// Directed cases first, strongest first and the same for every seed; then seeded random ones, aimed
/// at the form's own edges. It uses integers alone, and any number of threads may share one.
class OperandGenerator {
 public:
  /// Throws `InputError` for an unknown version.
  OperandGenerator(const Form& form, std::uint64_t seed, int version = bulk_generator);

  [[nodiscard]] Operands at(std::uint64_t index) const;
  /// Overwrites all of `batch` with the cases from index `first` on.
  void fill(std::uint64_t first, Batch& batch) const;
  [[nodiscard]] std::uint64_t directed_count() const;
  /// The directed cases, and random ones up to a round number.
  [[nodiscard]] std::uint64_t default_count() const;

 private:
  /// The cases of generator 1 in the block of `index` that share each draw.
  [[nodiscard]] std::uint64_t repeats_at(std::uint64_t index) const;
  /// The case at `index`, given the draw that it comes from.
  [[nodiscard]] Operands case_from(const Operands& drawn, std::uint64_t index, std::uint64_t repeats) const;

  Form form_;
  std::uint64_t key_;
  std::vector<Operands> directed_;
  std::vector<Operands> flips_;
  std::shared_ptr<StructuralGenerator> structural_;
};

}  // namespace ptxact::golden
