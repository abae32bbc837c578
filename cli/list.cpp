#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ptxact/catalogue.hpp>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/isa.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>

#include "command.hpp"

namespace ptxact::cli {
namespace {

struct ListOptions {
  std::vector<std::string> patterns;
  std::optional<Chip> chip;
  bool markdown = false;
};

std::string signature(const golden::RowForm& form) {
  std::vector<std::string> sources;
  std::ranges::transform(form.sources(), std::back_inserter(sources), golden::shape_text);
  return fmt::format("{} -> {}", fmt::join(sources, ", "), golden::shape_text(form.result()));
}

std::string targets(const Form& form) {
  std::string native = name_of(form.lowest_target);
  if (const int isa = form.lowest_target.isa) native += fmt::format(" (PTX {}.{})", isa / 10, isa % 10);
  return form.composed_from_sm == 0 ? native : fmt::format("{} (composed from sm_{})", native, form.composed_from_sm);
}

void print_lines(const std::vector<Form>& forms) {
  for (const Form& form : forms) {
    std::string notes = detail::has_immediate(form) ? "; any table, 0x00 to 0xff" : "";
    for (const Caveat* caveat : caveats_of(form)) {
      if (caveat->against_isa) notes += fmt::format("; against the ISA: {}", caveat->name);
    }
    fmt::print("{:<36} {:<10} {:<33} {}{}\n", form.name, name_of(form.family), signature(form), targets(form), notes);
  }
}

void print_lines(const std::vector<TensorForm>& forms) {
  for (const TensorForm& form : forms) {
    fmt::print("{:<64} {:<7} {}  {}{}\n", form.name, family_of(form), signature(form), names_of(chips_of(form)),
               form.op == TensorOp::wgmma ? "; any n" : "");
  }
}

constexpr std::string_view page_opening = R"(# Forms

```console
$ ptxact list add.f32x2
add.rn.f32x2                         f32x2      f32x2, f32x2 -> f32x2             sm_100 (composed from sm_53)
```

A [form](concepts.md#forms) is one PTX instruction with its modifiers. This page has a table for each family, and
`ptxact list --markdown` writes it. Registers are shown as the lanes that they hold, sources in PTX order.
`lop3.b32.0xea` stands for all 256 tables, `0x00` to `0xff`. An `f` target means that one or its `a` variant, and an `a`
target the `a` targets of that generation alone. A [composed](concepts.md#evidence) form also runs on older targets.

## Caveats

The emulator gives what the measured hardware gives; [Hardware behaviour](hardware.md) has the values.
A caveat marks bits that another GPU or toolkit may rightly set otherwise, and `--isa-only` accepts those.
Bold ones contradict the ISA.

| Caveat | Meaning |
|---|---|
)";

constexpr std::string_view page_ending = R"(
## Limits

[Tensor cores](tensor-cores.md) have their own page, and a few instructions [are not forms](hardware.md#what-is-not-a-form).
)";

void print_reference_page(const std::vector<Form>& forms) {
  fmt::print("{}", page_opening);
  const auto label = [](const Caveat* caveat) {
    return caveat->against_isa ? fmt::format("**{}**", caveat->name) : std::string(caveat->name);
  };
  std::vector<const Caveat*> used;
  for (const Form& form : forms) {
    for (const Caveat* caveat : caveats_of(form)) {
      if (std::ranges::find(used, caveat) == used.end()) used.push_back(caveat);
    }
  }
  for (const Caveat* caveat : used) fmt::print("| {} | {} |\n", label(caveat), caveat->explanation);

  const Form* previous = nullptr;
  for (const Form& form : forms) {
    if (previous == nullptr || previous->family != form.family) {
      fmt::print("\n## {}\n\n| Form | Registers | Lowest target | Caveats |\n|---|---|---|---|\n",
                 name_of(form.family));
    }
    std::vector<std::string> labels;
    for (const Caveat* caveat : caveats_of(form)) labels.push_back(label(caveat));
    fmt::print("| `{}` | {} | {} | {} |\n", form.name, signature(form), targets(form), fmt::join(labels, ", "));
    previous = &form;
  }
  fmt::print("{}", page_ending);
}

/// Takes out the forms whose bits on the chip are not known, and keeps the last reason.
template <class AnyForm>
void keep_those_of(Chip chip, std::vector<AnyForm>& forms, std::string& reason) {
  std::erase_if(forms, [&](const AnyForm& form) {
    const std::optional<std::string> refusal = refusal_on(form, chip);
    if (refusal) reason = *refusal;
    return refusal.has_value();
  });
}

ExitStatus run_list(const ListOptions& options) {
  std::vector<std::string> patterns = options.patterns;
  std::vector<TensorForm> tensor_forms;
  if (!options.markdown) {
    tensor_forms = take_tensor_patterns(patterns);
    if (options.patterns.empty()) tensor_forms.assign(all_tensor_forms().begin(), all_tensor_forms().end());
  }
  std::vector<Form> forms;
  if (options.patterns.empty() || !patterns.empty()) forms = select_forms(patterns);
  if (options.chip) {
    std::string reason;
    keep_those_of(*options.chip, forms, reason);
    keep_those_of(*options.chip, tensor_forms, reason);
    if (forms.empty() && tensor_forms.empty()) throw InputError(reason);
  }
  if (options.markdown) {
    print_reference_page(forms);
  } else {
    print_lines(forms);
    print_lines(tensor_forms);
  }
  return ExitStatus::agree;
}

}  // namespace

Command list_command() {
  const auto options = std::make_shared<ListOptions>();
  return {"list",
          "List forms: name, family, registers and lowest target",
          "Example: ptxact list 'fma.*.f16x2' dot",
          {{"patterns", "", &options->patterns, "Forms, globs, or family names such as tensor (default: all)"},
           {"--chip", "NAME", &options->chip, "Only those whose bits on this chip are known"},
           {"--markdown", "", &options->markdown, "Write the reference page of these forms"}},
          [options] { return run_list(*options); }};
}

}  // namespace ptxact::cli
