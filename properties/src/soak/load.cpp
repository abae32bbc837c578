#include "load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ptxact/golden/operands.hpp>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/lookup.hpp>
#include <random>

#include "disagreement.hpp"
#include "verify/tensor.hpp"

namespace ptxact::properties {
namespace {

using gpu::soak_cases;

class ScalarLoad final : public Load {
 public:
  explicit ScalarLoad(const Form& form) : form_(form), cases_(form, soak_cases), results_(form.result, soak_cases) {}

  [[nodiscard]] gpu::SoakLoop loop(int /*half*/) const override { return gpu::soak_loop(form_); }

  void draw(std::uint64_t seed) override {
    golden::OperandGenerator(form_, seed).fill(seed % 2 * soak_cases, cases_);
    golden::emulate(form_, cases_, results_);
    // A NaN hides its operands' bits, and a sound chip of another generation may give another.
    std::size_t kept = 0;
    while (kept + 1 < soak_cases && has_nan(results_[kept])) ++kept;
    for (std::size_t i = 0; i < soak_cases; ++i) {
      if (!has_nan(results_[i])) kept = i;
      origins_[i] = kept;
    }
    lay_out();
  }

  void isolate(const gpu::SoakTally& tally) override {
    std::ranges::fill(origins_, case_of(tally));
    lay_out();
  }

  [[nodiscard]] Failure describe(const gpu::SoakTally& tally, Check check) const override {
    const std::size_t i = case_of(tally);
    Result result;
    record_failure(result, check, form_, {cases_[i], {"emulator", results_[i]}, {"device", tally.first_wrong_bits}},
                   "");
    return result.failures.front();
  }

 private:
  [[nodiscard]] std::size_t case_of(const gpu::SoakTally& tally) const {
    return origins_[tally.first_wrong_place % soak_cases];
  }

  [[nodiscard]] bool has_nan(std::uint64_t bits) const {
    if (!is_float(form_.result.type)) return false;
    for (int lane = 0; lane < form_.result.lanes; ++lane) {
      if (format_of(form_.result.type).is_nan(form_.result.lane(bits, lane))) return true;
    }
    return false;
  }

  void lay_out() {
    data.clear();
    for (int s = 0; s <= form_.source_count; ++s) {
      const bool is_source = s < form_.source_count;
      const golden::Column& column = is_source ? cases_.sources[s] : results_;
      const std::size_t bytes = gpu::soak_word_bytes(is_source ? form_.source[s] : form_.result);
      const std::size_t start = data.size();
      data.resize(start + (soak_cases * bytes));
      for (std::size_t i = 0; i < soak_cases; ++i)
        std::memcpy(&data[start + (i * bytes)], column.bytes(origins_[i]).data(), column.width());
    }
  }

  Form form_;
  golden::Batch cases_;
  golden::Column results_;
  /// The case that stands at each place of the kernel's table.
  std::vector<std::size_t> origins_ = std::vector<std::size_t>(soak_cases);
};

/// Numbers of like size, with random signs and fractions. Every product then counts in its sum, and most bits toggle.
std::uint64_t random_element(Type type, std::uint64_t random) {
  if (!is_float(type)) return random & low_bits(lane_bits(type));
  const Format format = format_of(type);
  const std::uint64_t exponents = format.exponent_bits > 2 ? 4 : 2;
  const std::uint64_t exponent = format.bias() + 1 - ((random >> 60) % exponents);
  const std::uint64_t fraction = (random & low_bits(format.fraction_bits)) >> format.unused_bits << format.unused_bits;
  return ((random >> 63) * format.sign_bit()) | (exponent << format.fraction_bits) | fraction;
}

class TensorLoad final : public Load {
 public:
  TensorLoad(const TensorForm& form, Chip chip) : chains_(form), unit_(tensor_unit(form, chip)) {}

  [[nodiscard]] gpu::SoakLoop loop(int half) const override { return chains_.loop(half); }

  void draw(std::uint64_t seed) override {
    const TensorForm& form = chains_.form();
    const std::size_t count = chains_.count();
    std::mt19937_64 random(seed);
    std::vector tiles(count * chains_.length(), golden::TensorTile(form, form.m, form.n));
    std::vector<Matrices> products;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      for (int along = 0; along < form.k; ++along) {
        for (int row = 0; row < form.m; ++row) tiles[i].a.set(row, along, random_element(form.a, random()));
        for (int column = 0; column < form.n; ++column) tiles[i].b.set(along, column, random_element(form.b, random()));
      }
      golden::ElementMatrix& sum = tiles[i % count].c;
      products.push_back(tiles[i].matrices(&sum));
      products.back().c = sum.view();
      multiply_tile(form, unit_, products.back());
    }
    data = chains_.pack(products);
  }

  /// Every round is the same case already.
  void isolate(const gpu::SoakTally& /*tally*/) override {}

  [[nodiscard]] Failure describe(const gpu::SoakTally& tally, Check check) const override {
    return {.property = check.property,
            .lines = {fmt::format("register {} of D is {:#x}, after a chain of {} instructions",
                                  tally.first_wrong_place, tally.first_wrong_bits, chains_.length()),
                      "gpu  " + check.gpu}};
  }

 private:
  gpu::TensorChains chains_;
  TensorUnit unit_;
};

struct UnitForm {
  const char* name;
  ChipRange chips;
};

/// Where a chip has several instructions for a tensor core's type, it gets the fastest.
constexpr UnitForm unit_forms[] = {{"fma.rn.f32"},
                                   {"fma.rn.f32x2"},
                                   {"fma.rn.f64"},
                                   {"fma.rn.f16x2"},
                                   {"fma.rn.bf16x2"},
                                   {"max.f32"},
                                   {"mad.lo.u32"},
                                   {"mad.wide.s32"},
                                   {"dp4a.s32.s32"},
                                   {"lop3.b32.0x96"},
                                   {"shf.l.wrap.b32"},
                                   {"prmt.b32"},
                                   {"popc.b32"},
                                   {"ex2.approx.ftz.f32"},
                                   {"rsqrt.approx.ftz.f32"},
                                   {"cvt.rzi.s32.f32"},
                                   {"cvt.rn.f16x2.f32"},
                                   {"cvt.rn.satfinite.e4m3x2.f32"},
                                   {"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", {70, 72}},
                                   {"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", {75, 75}},
                                   {"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", {75, 75}},
                                   {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", {80}},
                                   {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", {80, 999, 90}},
                                   {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", {80, 999, 90}},
                                   {"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", {80, 999, 90}},
                                   {"mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", {89, 999, 90}},
                                   {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32", {120}},
                                   {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", {80, 89}},
                                   {"mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", {90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16", {90, 90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k16.f16.f16.f16", {90, 90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16", {90, 90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32", {90, 90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k32.f32.e4m3.e4m3", {90, 90}},
                                   {"wgmma.mma_async.sync.aligned.m64n64k32.s32.s8.s8", {90, 90}}};

}  // namespace

std::unique_ptr<Load> load_of(const golden::RowForm& form, Chip chip) {
  if (form.scalar() != nullptr) return std::make_unique<ScalarLoad>(*form.scalar());
  return std::make_unique<TensorLoad>(*form.tensor(), chip);
}

bool has_instruction(const gpu::Gpu& gpu, const golden::RowForm& form) {
  if (form.scalar() != nullptr) return gpu.support(*form.scalar()) == Support::native;
  const Target target = gpu.info().target();
  return form.tensor()->chips.has({target.sm}) &&
         (form.tensor()->op != TensorOp::wgmma || target.architecture_specific);
}

std::optional<std::string> obstacle_to(const golden::RowForm& form, const gpu::Gpu& gpu) {
  const Chip chip{gpu.info().sm};
  if (!has_instruction(gpu, form)) return name_of(gpu.info().target()) + " has no such instruction";
  if (form.scalar() != nullptr) return refusal_on(*form.scalar(), chip);
  const std::optional<std::string> lack = TwinOnGpu::lack(gpu, *form.tensor());
  return lack ? lack : refusal_on(*form.tensor(), chip);
}

std::vector<golden::RowForm> forms_for_units(Chip chip) {
  std::vector<golden::RowForm> forms;
  for (const auto& [name, chips] : unit_forms) {
    if (chips.has(chip)) forms.push_back(golden::parse_row_form(name));
  }
  return forms;
}

std::vector<golden::RowForm> select_soak_forms(std::span<const std::string> patterns) {
  constexpr std::size_t most_forms = 200;
  const auto is_unsuited = [](const golden::RowForm& form) {
    return form.tensor() != nullptr && !gpu::TensorChains::suits(*form.tensor());
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::all_of(golden::select_row_forms({&pattern, 1}, std::nullopt), is_unsuited))
      throw InputError(pattern + " cannot be soaked: of tensor forms, --soak takes dense mma and wgmma without scales");
  }
  std::vector<golden::RowForm> forms = golden::select_row_forms(patterns, std::nullopt);
  std::erase_if(forms, is_unsuited);
  if (forms.size() > most_forms)
    throw InputError(
        fmt::format("--soak takes at most {} forms, and these patterns select {}", most_forms, forms.size()));
  return forms;
}

}  // namespace ptxact::properties
