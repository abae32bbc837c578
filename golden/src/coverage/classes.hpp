// The corner-case classes of one lane.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden {

/// Hears of each class in turn, and either counts a hit or notes the class's name.
class Tally {
 public:
  explicit Tally(std::uint64_t* counts) : next_(counts) {}
  explicit Tally(std::vector<std::string>& names) : names_(&names) {}

  void operator()(std::string_view name, bool hit) { (*this)("", name, hit); }
  void operator()(std::string_view subject, std::string_view predicate, bool hit) {
    if (names_ == nullptr) [[likely]] {
      *next_++ += hit ? 1 : 0;
    } else {
      note(subject, predicate);
    }
  }

 private:
  void note(std::string_view subject, std::string_view predicate);

  std::uint64_t* next_ = nullptr;
  std::vector<std::string>* names_ = nullptr;
};

// Which classes these tell of, and in which order, depends on the form alone.
void classify_floating(const Form& form, const Operands& inputs, Tally& tally);
void classify_integer(const Form& form, const Operands& inputs, Tally& tally);
/// What the operation does with floating-point or integer values, apart from what those are.
void classify_float_operation(const Form& form, const Operands& inputs, Tally& tally);
void classify_integer_operation(const Form& form, const Operands& inputs, Tally& tally);
void classify_by_signature(const Form& form, const Operands& inputs, Tally& tally);
void classify_float(std::string_view subject, Format format, std::uint64_t bits, Tally& tally);

}  // namespace ptxact::golden
