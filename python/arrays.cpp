// A form over NumPy's arrays, which may be strided or broadcast.
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/lookup.hpp>
#include <span>
#include <vector>

#include "calls.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;

/// Asks for no format, since NumPy has none to give for the dtypes of ml_dtypes.
class Buffer {
 public:
  Buffer(nb::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

 private:
  Py_buffer view_{};
};

struct Axis {
  std::ptrdiff_t length = 1;
  /// In bytes, for each source.
  std::array<std::ptrdiff_t, golden::max_row_sources> strides{};
};

/// The results' axes, last first and at least two. Neighbours that every source crosses evenly become one.
std::vector<Axis> axes_of(const std::deque<Buffer>& sources, const Buffer& results) {
  std::vector<Axis> axes;
  for (int back = 1; back <= results->ndim; ++back) {
    Axis axis{results->shape[results->ndim - back]};
    bool continues = !axes.empty();
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const int own = sources[i]->ndim - back;
      if (own >= 0 && sources[i]->shape[own] != 1) {
        if (sources[i]->shape[own] != axis.length) throw InputError("the arrays do not broadcast");
        axis.strides[i] = sources[i]->strides[own];
      }
      continues = continues && axis.strides[i] == axes.back().strides[i] * axes.back().length;
    }
    if (continues) {
      axes.back().length *= axis.length;
    } else if (axis.length != 1) {
      axes.push_back(axis);
    }
  }
  axes.resize(std::max<std::size_t>(axes.size(), 2));
  return axes;
}

/// Some rows and columns of a source.
struct Patch {
  const std::byte* first;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

/// `size` is a number or a constant.
void gather(const Patch patch, auto size, std::byte* const to) {
  const auto& [first, rows, columns, row_stride, column_stride] = patch;
  if (rows > 1 && row_stride != 0 && std::abs(row_stride) < std::abs(column_stride)) {
    // Down the columns, in squares that stay in the cache.
    constexpr std::ptrdiff_t side = 8;
    for (std::ptrdiff_t start = 0; start < columns; start += side) {
      for (std::ptrdiff_t row = 0; row < rows; ++row) {
        for (std::ptrdiff_t column = start; column < std::min(start + side, columns); ++column)
          std::memcpy(to + (((row * columns) + column) * size), first + (row * row_stride) + (column * column_stride),
                      size);
      }
    }
    return;
  }
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    const std::byte* const from = first + (row * row_stride);
    std::byte* const line = to + (row * columns * size);
    std::ptrdiff_t column = 0;
    if constexpr (!std::is_integral_v<decltype(size)>) {
      constexpr std::ptrdiff_t group = 16 / size;
      std::byte repeated[16];
      for (std::ptrdiff_t i = 0; i < group; ++i) std::memcpy(repeated + (i * size), from, size);
      for (; column + group <= columns && (column_stride == 0 || column_stride == size); column += group)
        std::memcpy(line + (column * size), column_stride == 0 ? repeated : from + (column * size), 16);
    }
    for (; column < columns; ++column) std::memcpy(line + (column * size), from + (column * column_stride), size);
  }
}

/// The patch with its registers side by side: where it is, or else in `room`.
const void* side_by_side(const Patch& patch, std::ptrdiff_t size, std::vector<std::byte>& room) {
  if ((patch.columns == 1 || patch.column_stride == size) &&
      (patch.rows == 1 || patch.row_stride == patch.columns * size))
    return patch.first;
  room.resize(std::max<std::size_t>(room.size(), patch.rows * patch.columns * size));
  switch (size) {
    case 1: gather(patch, std::integral_constant<std::ptrdiff_t, 1>(), room.data()); break;
    case 2: gather(patch, std::integral_constant<std::ptrdiff_t, 2>(), room.data()); break;
    case 4: gather(patch, std::integral_constant<std::ptrdiff_t, 4>(), room.data()); break;
    case 8: gather(patch, std::integral_constant<std::ptrdiff_t, 8>(), room.data()); break;
    default: gather(patch, size, room.data());
  }
  return room.data();
}

void evaluate(const golden::RowForm& form, const std::deque<Buffer>& sources, const Buffer& results) {
  const std::vector<Axis> axes = axes_of(sources, results);
  const Axis& across = axes[0];
  const Axis& down = axes[1];
  // A patch stays in the cache. That of a transposed source takes whole cache lines, which are 16 rows or so.
  bool is_transposed = false;
  for (std::size_t i = 0; i < sources.size(); ++i)
    is_transposed |= down.strides[i] != 0 && std::abs(down.strides[i]) < std::abs(across.strides[i]);
  const std::ptrdiff_t most = is_transposed ? std::clamp<std::ptrdiff_t>(16 * across.length, 4096, 1 << 18) : 4096;
  const std::ptrdiff_t most_rows = std::max<std::ptrdiff_t>(most / across.length, 1);

  std::array<std::vector<std::byte>, golden::max_row_sources> rooms;
  std::array<const void*, golden::max_row_sources> data{};
  auto* next = static_cast<std::byte*>(results->buf);
  for (std::ptrdiff_t plane = 0; next != static_cast<std::byte*>(results->buf) + results->len; ++plane) {
    std::array<std::ptrdiff_t, golden::max_row_sources> offsets{};
    for (std::ptrdiff_t rest = plane; const Axis& axis : std::span(axes).subspan(2)) {
      for (std::size_t i = 0; i < sources.size(); ++i) offsets[i] += rest % axis.length * axis.strides[i];
      rest /= axis.length;
    }
    for (std::ptrdiff_t row = 0; row < down.length; row += most_rows) {
      for (std::ptrdiff_t column = 0; column < across.length; column += most) {
        const std::ptrdiff_t rows = std::min(most_rows, down.length - row);
        const std::ptrdiff_t columns = std::min(most, across.length - column);
        for (std::size_t i = 0; i < sources.size(); ++i) {
          const std::byte* const first = static_cast<const std::byte*>(sources[i]->buf) + offsets[i] +
                                         (row * down.strides[i]) + (column * across.strides[i]);
          data[i] =
              side_by_side({first, rows, columns, down.strides[i], across.strides[i]}, sources[i]->itemsize, rooms[i]);
        }
        form.evaluate_arrays(std::span(data).first(sources.size()), next, rows * columns);
        next += rows * columns * results->itemsize;
      }
    }
  }
}

/// The package has checked all this in its users' terms. Here it guards memory.
void eval_array(const std::string& spelling, const std::string& chip, const nb::sequence& arrays, nb::handle out) {
  const golden::RowForm form = form_on(spelling, chip);
  const Buffer results(out, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE);
  bool fits = results->itemsize * 8 == form.result().bits();
  std::deque<Buffer> sources;
  for (const Shape shape : form.sources()) {
    const Buffer& source = sources.emplace_back(nb::object(arrays[sources.size()]), PyBUF_STRIDES);
    fits = fits && source->itemsize * 8 == shape.bits() && source->ndim <= results->ndim;
  }
  if (!fits) throw InputError("an array does not fit the form or the other arrays");
  if (results->len != 0) without_gil([&] { evaluate(form, sources, results); });
}

}  // namespace

golden::RowForm form_on(const std::string& spelling, const std::string& chip) {
  golden::RowForm form = golden::parse_row_form(spelling).on(golden::parse_chip_choice(chip));
  form.require_known_bits();
  return form;
}

void define_array_calls(nb::module_& module) { module.def("eval_array", eval_array); }

}  // namespace ptxact::python
