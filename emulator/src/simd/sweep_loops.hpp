// A sweep's operands and terms, as plain loops over their definitions for the compiler to vectorise.
// They are `static` because each target's source file must get a copy in its own instructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ptxact/detail/sweep_inputs.hpp>

namespace ptxact::simd {

/// The definitions look at nothing in a form but its registers' widths.
constexpr Form form_of_bytes(int count) {
  Form form;
  form.source[0] = form.source[1] = form.source[2] = form.result = {Type::u8, count};
  return form;
}

template <class Register>
inline constexpr Form form_of_width = form_of_bytes(sizeof(Register));

template <class Register, int Source>
static void fill_registers(std::uint32_t i, std::size_t count, std::byte* registers) {
  for (std::size_t at = 0; at < count; ++at, ++i) {
    // For one word, g++ would work out the upper one of `sweep_operands` too, only to cut it off.
    const Operands operands =
        sizeof(Register) == 8 ? detail::sweep_operands(form_of_width<Register>, i) : detail::sweep_words(i);
    const auto bits = static_cast<Register>(operands[Source]);
    std::memcpy(registers + (at * sizeof(bits)), &bits, sizeof(bits));
  }
}

template <class Register>
static void fill_registers(int source, std::uint32_t first, std::size_t count, void* registers) {
  constexpr void (*loops[])(std::uint32_t, std::size_t, std::byte*) = {
      fill_registers<Register, 0>, fill_registers<Register, 1>, fill_registers<Register, 2>};
  loops[source](first, count, static_cast<std::byte*>(registers));
}

static void fill_sweep_source(const Form& form, int source, std::uint32_t first, std::size_t count, void* registers) {
  switch (form.source[source].bits()) {
    case 8: return fill_registers<std::uint8_t>(source, first, count, registers);
    case 16: return fill_registers<std::uint16_t>(source, first, count, registers);
    case 32: return fill_registers<std::uint32_t>(source, first, count, registers);
    default: return fill_registers<std::uint64_t>(source, first, count, registers);
  }
}

template <class Register>
static std::uint64_t sum_terms(std::uint32_t i, std::size_t count, const void* results) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at < count; ++at, ++i) {
    Register bits;
    std::memcpy(&bits, static_cast<const std::byte*>(results) + (at * sizeof(bits)), sizeof(bits));
    sum += detail::sweep_term(form_of_width<Register>, i, bits);
  }
  return sum;
}

static std::uint64_t sum_sweep_terms(const Form& form, std::uint32_t first, std::size_t count, const void* results) {
  switch (form.result.bits()) {
    case 8: return sum_terms<std::uint8_t>(first, count, results);
    case 16: return sum_terms<std::uint16_t>(first, count, results);
    case 32: return sum_terms<std::uint32_t>(first, count, results);
    default: return sum_terms<std::uint64_t>(first, count, results);
  }
}

}  // namespace ptxact::simd
