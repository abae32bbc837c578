// cuBLAS's handle, and the names that its routines have for each type and for 64-bit sizes.
#pragma once

#include "call.hpp"

namespace ptxact::cublas {

struct Handle {
  void* stream = nullptr;
  /// Whether scalars are on the device.
  int pointer_mode = 0;
  int math_mode = 0;
  int atomics_mode = 0;
  int multiprocessor_target = 0;

  Factor factor(Element element, const void* address) const { return {element, address, pointer_mode != 0}; }
};

inline constexpr Element type_S{Type::f32}, type_D{Type::f64}, type_C{Type::f32, true}, type_Z{Type::f64, true},
    type_H{Type::f16};

/// What the stand-in cuBLAS and cuBLASLt of this release say that they are, as in 130100.
extern const int version;

}  // namespace ptxact::cublas

#define PTXACT_WITHOUT_BRACKETS(...) __VA_ARGS__

/// Defines a routine that takes a handle and then the parameters, and whose body is the statement.
#define PTXACT_ROUTINE(name, parameters, ...)                                               \
  PTXACT_CUBLAS_API Status name(Handle* handle, PTXACT_WITHOUT_BRACKETS parameters) {       \
    return handle == nullptr ? Status::not_initialized : call(#name, [&] { __VA_ARGS__; }); \
  }

/// Expands `define(letter, suffix, Int)` for routines with `int` sizes, and for their twins with 64-bit ones.
#define PTXACT_BOTH_WIDTHS(define, letter) define(letter, , int) define(letter, _64, Index)
#define PTXACT_EACH_TYPE(define) \
  PTXACT_BOTH_WIDTHS(define, S)  \
  PTXACT_BOTH_WIDTHS(define, D) PTXACT_BOTH_WIDTHS(define, C) PTXACT_BOTH_WIDTHS(define, Z)
