#include <fmt/format.h>

#include <algorithm>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/lookup.hpp>

#include "subjects.hpp"

namespace ptxact::properties {
namespace {

Subject subject_of(const golden::RowForm& form) {
  return {std::string(form.name()), std::string(form.family()), [form](const Verification& verification) {
            return form.scalar() != nullptr ? verify_form(*form.scalar(), verification)
                                            : verify_form(*form.tensor(), verification);
          }};
}

/// A listed form stands for every table of `lop3`, and for every n of `wgmma`.
bool has(const Selection& selection, const golden::RowForm& form) {
  if (form.scalar() != nullptr) return std::ranges::count(selection.forms, form.scalar()->index, &Form::index) != 0;
  return std::ranges::any_of(selection.subjects, [name = std::string(form.name())](const Subject& subject) {
    return subject.matches && subject.matches(name);
  });
}

std::vector<Subject> replayed_subjects(const VerifyOptions& options) {
  std::map<std::string_view, const golden::RowForm*> forms;
  for (const golden::Section& section : options.replay) {
    if (section.operands.size() != 0) forms.emplace(section.form.name(), &section.form);
  }
  for (const std::string& pattern : options.patterns) {
    const Selection selection = select_subjects({&pattern, 1}, options.chip);
    if (std::ranges::none_of(forms, [&](const auto& entry) { return has(selection, *entry.second); }))
      throw InputError("the file to replay has no rows of " + pattern);
  }
  const Selection selection = select_subjects(options.patterns, options.chip);
  std::vector<Subject> subjects;
  for (const auto& [name, form] : forms) {
    if (has(selection, *form)) subjects.push_back(subject_of(*form));
  }
  if (subjects.empty()) throw InputError("the file to replay has no rows of the selected forms");
  return subjects;
}

std::vector<Subject> subjects_to_verify(const VerifyOptions& options) {
  if (!options.replay.empty()) return replayed_subjects(options);
  const Selection selection = select_subjects(options.patterns, options.chip);
  std::vector<Subject> subjects(selection.forms.size());
  std::ranges::transform(selection.forms, subjects.begin(), subject_of);
  subjects.insert(subjects.end(), selection.subjects.begin(), selection.subjects.end());
  return subjects;
}

/// Tells one replayed file's run from another's.
std::string fingerprint(const std::vector<golden::Section>& sections) {
  std::uint64_t hash = 0;
  for (const golden::Section& section : sections) {
    for (const golden::Column& source : section.operands.sources) {
      for (const std::byte byte : std::span(source.data(), source.size() * source.width()))
        hash = detail::mix(hash + std::to_integer<std::uint64_t>(byte) + 1);
    }
  }
  return fmt::format("operands {:016x}", hash);
}

std::map<std::string, std::string> settings_of(const VerifyOptions& options) {
  std::map<std::string, std::string> settings = {{"seed", std::to_string(options.seed)}};
  if (options.cases) settings["cases"] = std::to_string(*options.cases);
  if (options.oracle_cases) settings["oracle-cases"] = std::to_string(*options.oracle_cases);
  if (options.strictness == Strictness::isa_only) settings["compared"] = "only the bits that the ISA fixes";
  if (options.chip) settings["chip"] = name_of(*options.chip);
  if (!options.planted.empty()) settings["planted"] = options.planted;
  if (!options.replay.empty()) settings["replay"] = fingerprint(options.replay);
  return settings;
}

}  // namespace

std::string Verification::replay_command(const std::string& pattern) const {
  std::string command = fmt::format("ptxact verify {} --seed {}", pattern, options.seed);
  if (options.cases) command += fmt::format(" --cases {}", *options.cases);
  if (options.oracle_cases) command += fmt::format(" --oracle-cases {}", *options.oracle_cases);
  if (options.strictness == Strictness::isa_only) command += " --isa-only";
  if (options.chip) command += " --chip " + name_of(*options.chip);
  return command + run.replay_options;
}

Report verify(const VerifyOptions& options, const RunOptions& run) {
  constexpr std::uint64_t most_cases = std::uint64_t{1} << 48;
  constexpr std::uint64_t most_oracle_cases = 10'000'000;
  if (options.cases == 0U || options.cases > most_cases) throw InputError("--cases must be from 1 to 2^48");
  if (options.oracle_cases > most_oracle_cases)
    throw InputError(fmt::format("--oracle-cases must be at most {}", most_oracle_cases));

  const std::vector<Subject> subjects = subjects_to_verify(options);
  Job job{.command = "verify", .settings = settings_of(options)};
  for (const Subject& subject : subjects) job.names.push_back(subject.name);
  return run_job(std::move(job), run, false, [&](std::size_t index, int /*block*/) {
    Result result = subjects[index].verify({options, run});
    result.family = subjects[index].family;
    return result;
  });
}

}  // namespace ptxact::properties
