#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <ptxact/tensor/matmul.hpp>
#include <ptxact/tensor/spelling.hpp>

#include "calls.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro, nb::device::cpu>;
using Output = nb::ndarray<nb::c_contig, nb::device::cpu>;

nb::tuple describe_tensor(const std::string& spelling) {
  const TensorForm form = parse_tensor_form(spelling);
  const auto name = [](Type type) { return std::string(detail::word_for(detail::tensor_type_words, type)); };
  return nb::make_tuple(std::string(form.name), name(form.a), name(form.b), name(form.accumulator), name(form.scale),
                        form.scale_count == 0 ? 0 : form.scale_block());
}

std::vector<std::string> select_tensor(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    const auto selects = [&](const TensorForm& form) { return matches(form, pattern); };
    if (std::ranges::none_of(all_tensor_forms(), selects)) parse_tensor_form(pattern);
  }
  std::vector<std::string> names;
  for (const TensorForm& form : all_tensor_forms()) {
    const auto selects = [&](const std::string& pattern) { return matches(form, pattern); };
    if (patterns.empty() || std::ranges::any_of(patterns, selects)) names.emplace_back(form.name);
  }
  return names;
}

/// One matrix of the batch, in the order of `d`'s. The package has checked all this in its users' terms. Here it guards
/// memory.
template <class Array>
MatrixView view_of(const Array& array, Type type, std::size_t rows, std::size_t columns, const Output& d,
                   std::size_t index) {
  if (!array.is_valid()) return {};
  const std::size_t last = d.ndim() - 1;
  if (array.ndim() != d.ndim() || !std::equal(d.shape_ptr(), d.shape_ptr() + last - 1, array.shape_ptr()) ||
      array.shape(last - 1) != rows || array.shape(last) != columns ||
      static_cast<int>(array.itemsize()) != element_bytes(type)) {
    throw InputError("a matrix does not fit the form or the other matrices");
  }
  const auto* first = static_cast<const std::byte*>(array.data());
  for (std::size_t axis = last - 1; axis-- > 0; index /= d.shape(axis))
    first += static_cast<std::ptrdiff_t>(index % d.shape(axis)) * array.stride(axis) * element_bytes(type);
  return {first, array.stride(last - 1), array.stride(last)};
}

void multiply(const std::string& spelling, const std::optional<std::string>& chip, int threads, const Input& a,
              const Input& b, const Input& c, const Input& scale_a, const Input& scale_b, const Output& d) {
  const TensorForm form = parse_tensor_form(spelling);
  if (d.ndim() < 2 || a.ndim() != d.ndim()) throw InputError("a matrix has two axes");
  const std::size_t m = d.shape(d.ndim() - 2);
  const std::size_t n = d.shape(d.ndim() - 1);
  const std::size_t k = a.shape(d.ndim() - 1);
  const std::size_t blocks = (k + form.scale_block() - 1) / form.scale_block();
  std::vector<Matrices> matrices(d.size() == 0 ? 0 : d.size() / (m * n));
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    matrices[i] = {m,
                   n,
                   k,
                   view_of(a, form.a, m, k, d, i),
                   view_of(b, form.b, k, n, d, i),
                   view_of(c, form.accumulator, m, n, d, i),
                   const_cast<void*>(view_of(d, form.accumulator, m, n, d, i).data),
                   static_cast<std::ptrdiff_t>(n),
                   view_of(scale_a, form.scale, m, blocks, d, i),
                   view_of(scale_b, form.scale, blocks, n, d, i)};
  }
  const MatmulOptions options{chip ? std::optional(parse_chip(*chip)) : std::nullopt, threads};
  const nb::gil_scoped_release released;
  matmul_batch(form, matrices, options);
}

}  // namespace

void define_tensor_calls(nb::module_& module) {
  module.def("describe_tensor", describe_tensor);
  module.def("select_tensor", select_tensor);
  module.def("matmul", multiply, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg().none().noconvert(), nb::arg().none().noconvert(), nb::arg().none().noconvert(),
             nb::arg().noconvert());
}

}  // namespace ptxact::python
