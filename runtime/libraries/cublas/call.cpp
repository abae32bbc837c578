#include "call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "../driver.hpp"

namespace ptxact::cublas {
namespace {

struct Failure {
  Status status;
};

struct Work {
  const char* routine;
  std::function<void()> run;
};

thread_local const char* running_routine = "";

struct StatusText {
  int status;
  const char* name;
  const char* description;
};

const StatusText& text_of(int status) {
  static constexpr StatusText texts[] = {
      {0, "CUBLAS_STATUS_SUCCESS", "success"},
      {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
      {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
      {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
      {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
      {-1, "<unknown>", "<unknown>"}};
  return *std::find_if(texts, std::end(texts) - 1, [&](const StatusText& text) { return text.status == status; });
}

std::byte* host_bytes(std::uint64_t address, Index size) {
  if (ptxact_extent(address) < static_cast<std::size_t>(size)) {
    throw std::runtime_error(fmt::format(
        "an operand takes {} bytes at {:#x}, and the device has {} there. Check its pointer, sizes and strides", size,
        address, ptxact_extent(address)));
  }
  return static_cast<std::byte*>(ptxact_host_view(address));
}

/// Line by line, since what lies between may be another stream's.
void tell_checks(std::uint64_t first, const Matrix& shape, Index bits, bool is_written) {
  const Matrix lines = shape.column_stride == 1 && shape.row_stride != 1 ? shape : shape.transposed();
  const Matrix runs = lines.column_stride == 1 ? lines : shape.columns == 1 ? shape : Matrix{};
  ptxact_touch(first, runs.columns * bits / 8, runs.rows, std::abs(runs.row_stride) * bits / 8,
               static_cast<int>(is_written));
}

}  // namespace

void require(bool condition, Status otherwise) {
  if (!condition) throw Failure{otherwise};
}

void refuse(const std::string& what) { throw std::runtime_error(what + " is not emulated"); }

Status call(const char* routine, const std::function<void()>& body) noexcept {
  running_routine = routine;
  try {
    body();
    return Status::success;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return Status::alloc_failed;
  } catch (const std::exception& error) {
    ptxact_report(PTXACT_REFUSAL, fmt::format("{}: {}", routine, error.what()).c_str());
    return Status::not_supported;
  }
}

void use_context() { require(driver::use_context(), Status::not_initialized); }

void submit(void* stream, std::function<void()> work) {
  const auto run = [](void* data) {
    const Work& queued = *static_cast<Work*>(data);
    try {
      queued.run();
    } catch (const std::exception& error) {
      ptxact_report(PTXACT_REFUSAL, fmt::format("{}: {}", queued.routine, error.what()).c_str());
    }
  };
  use_context();
  ptxact_report(PTXACT_CUBLAS_CALL, running_routine);
  const int result = ptxact_submit(stream, run, new Work{running_routine, std::move(work)},
                                   [](void* data) { delete static_cast<Work*>(data); });
  require(result == 0, Status::execution_failed);
}

void wait_for(void* stream) { require(cuStreamSynchronize(stream) == 0, Status::execution_failed); }

Chip chip() {
  using enum driver::Attribute;
  return {(10 * driver::attribute(major)) + driver::attribute(minor)};
}

int threads() {
  const char* const chosen = std::getenv("PTXACT_THREADS");
  return chosen != nullptr ? static_cast<int>(std::max(0L, std::strtol(chosen, nullptr, 10))) : 0;
}

Element element_of(DataType type) {
  switch (type) {
    using enum DataType;
    case r_32f: return {Type::f32};
    case r_64f: return {Type::f64};
    case r_16f: return {Type::f16};
    case r_8i: return {Type::s8};
    case c_32f: return {Type::f32, true};
    case c_64f: return {Type::f64, true};
    case r_32i: return {Type::s32};
    case r_16bf: return {Type::bf16};
    case r_8f_e4m3: return {Type::e4m3};
    case r_8f_e5m2: return {Type::e5m2};
    case r_4f_e2m1: return {Type::e2m1};
  }
  refuse(fmt::format("cudaDataType {}", static_cast<int>(type)));
}

const char* name_of(int status) { return text_of(status).name; }
const char* description_of(int status) { return text_of(status).description; }

Status get_property(int version, int which, int* value) {
  if (value == nullptr || which < 0 || which > 2) return Status::invalid_value;
  const int parts[] = {version / 10000, version / 100 % 100, version % 100};
  *value = parts[which];
  return Status::success;
}

Matrix Operand::open(Index batch, bool is_result) const {
  Matrix matrix = shape;
  if (shape.rows == 0 || shape.columns == 0) return matrix;
  const Index bits = shape.element.type == Type::e2m1 ? 4 : 8 * shape.element.bytes();
  auto first = reinterpret_cast<std::uint64_t>(address);
  if (indirect) std::memcpy(&first, host_bytes(first + (batch * sizeof first), sizeof first), sizeof first);
  first += batch * batch_stride * bits / 8;
  const Index elements =
      1 + ((shape.rows - 1) * std::abs(shape.row_stride)) + ((shape.columns - 1) * shape.column_stride);
  matrix.data = host_bytes(first, ((elements * bits) + 7) / 8);
  tell_checks(first, shape, bits, is_result);
  if (shape.row_stride < 0) matrix.data = matrix.at(1 - shape.rows, 0);
  return matrix;
}

Operand matrix_operand(Element element, const void* address, Index rows, Index columns, Index leading,
                       Operation operation) {
  require(rows >= 0 && columns >= 0 && operation >= Operation::none && operation <= Operation::adjoint);
  require(leading >= std::max<Index>(1, operation == Operation::none ? rows : columns));
  if (operation == Operation::none) return {{element, rows, columns, 1, leading}, address};
  return {{element, rows, columns, leading, 1, operation == Operation::adjoint}, address};
}

Operand vector_operand(Element element, const void* address, Index count, Index step) {
  return {{element, std::max<Index>(count, 0), 1, step}, address};
}

Factor::Factor(Element element, const void* address, bool on_device) {
  require(address != nullptr);
  if (on_device) {
    operand_ = vector_operand(element, address, 1);
  } else {
    value_ = load({element, 1, 1, 1, 1, false, static_cast<std::byte*>(const_cast<void*>(address))});
  }
}

}  // namespace ptxact::cublas
