// What every call of the stand-in cuBLAS and cuBLASLt shares: statuses, operands on the device, and queueing work.
#pragma once

#include <functional>
#include <ptxact/chip.hpp>
#include <string>

#include "numbers.hpp"

#define PTXACT_CUBLAS_API extern "C" __attribute__((nothrow, visibility("default")))

namespace ptxact::cublas {

// NOLINTBEGIN(performance-enum-size): cuBLAS fixes the size.

enum class Status : int {
  success = 0,
  not_initialized = 1,
  alloc_failed = 3,
  invalid_value = 7,
  execution_failed = 13,
  not_supported = 15,
};

enum class DataType : int {
  r_32f = 0,
  r_64f = 1,
  r_16f = 2,
  r_8i = 3,
  c_32f = 4,
  c_64f = 5,
  r_32i = 10,
  r_16bf = 14,
  r_8f_e4m3 = 28,
  r_8f_e5m2 = 29,
  r_4f_e2m1 = 33,
};

enum class Operation : int { none, transpose, adjoint };

// NOLINTEND(performance-enum-size)

/// Ends the call with that status, as cuBLAS itself would.
void require(bool condition, Status otherwise = Status::invalid_value);
/// Ends the call as "not supported", and tells the user what cuBLAS would have done that this does not.
[[noreturn]] void refuse(const std::string& what);

/// Runs the body of a call.
Status call(const char* routine, const std::function<void()>& body) noexcept;

/// Queues the call's work in the stream, and counts the call.
void submit(void* stream, std::function<void()> work);
void wait_for(void* stream);
void use_context();

Chip chip();
/// 0 is one for each core.
int threads();

Element element_of(DataType type);
const char* name_of(int status);
const char* description_of(int status);
/// The major release, the minor one or the patch, by `libraryPropertyType`.
Status get_property(int version, int which, int* value);

/// A batch of matrices on the device, which work may open while it runs.
struct Operand {
  /// Of each matrix, but for its `data`.
  Matrix shape;
  const void* address = nullptr;
  /// In elements.
  Index batch_stride = 0;
  /// `address` is that of an array with the address of each matrix.
  bool indirect = false;

  /// Refuses a matrix that is not all in the device's memory.
  Matrix open(Index batch = 0, bool is_result = false) const;
  /// The same, but `--check` takes it to be written.
  Matrix open_result(Index batch = 0) const { return open(batch, true); }
  Operand transposed() const { return {shape.transposed(), address, batch_stride, indirect}; }
};

/// In column-major order. `rows` and `columns` are those after the operation.
Operand matrix_operand(Element element, const void* address, Index rows, Index columns, Index leading,
                       Operation operation = Operation::none);
/// With a negative step, BLAS starts at the far end.
Operand vector_operand(Element element, const void* address, Index count, Index step = 1);

/// Alpha or beta. On the host it is read at the call, and on the device when the work runs.
class Factor {
 public:
  Factor() = default;
  Factor(Element element, double value)
      : value_{constant(element.type == Type::f16 ? Type::f32 : element.type, value)} {}
  Factor(Element element, const void* address, bool on_device);
  explicit Factor(const Operand& on_device) : operand_(on_device) {}

  Numbers read(Index batch = 0) const { return operand_.address != nullptr ? load(operand_.open(batch)) : value_; }

 private:
  Numbers value_;
  Operand operand_;
};

}  // namespace ptxact::cublas
