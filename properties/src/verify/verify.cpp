#include <fmt/format.h>

#include <algorithm>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/lookup.hpp>

#include "subjects.hpp"

namespace ptxact::properties {
namespace {

std::vector<Form> replayed_forms(const VerifyOptions& options) {
  const std::vector<Form> selected = select_subjects(options.patterns, options.chip).forms;
  std::map<int, Form> forms;
  for (const golden::Section& section : options.replay) {
    if (section.operands.size() == 0 || std::ranges::count(selected, section.form.index, &Form::index) == 0) continue;
    forms.emplace(section.form.id(), section.form);
  }
  for (const std::string& pattern : options.patterns) {
    const auto is_replayed = [&](const Form& form) {
      return std::ranges::any_of(forms, [&](const auto& entry) { return entry.second.index == form.index; });
    };
    if (std::ranges::none_of(select_subjects({&pattern, 1}, options.chip).forms, is_replayed))
      throw InputError("the file to replay has no rows of " + pattern);
  }
  if (forms.empty()) throw InputError("the file to replay has no rows of the selected forms");
  std::vector<Form> ordered;
  ordered.reserve(forms.size());
  for (const auto& [id, form] : forms) ordered.push_back(form);
  return ordered;
}

std::vector<Subject> subjects_to_verify(const VerifyOptions& options) {
  const Selection selection =
      options.replay.empty() ? select_subjects(options.patterns, options.chip) : Selection{replayed_forms(options)};
  std::vector<Subject> subjects;
  subjects.reserve(selection.forms.size() + selection.subjects.size());
  for (const Form& form : selection.forms)
    subjects.push_back({form.name, name_of(form.family), std::bind_front(verify_form, form)});
  subjects.insert(subjects.end(), selection.subjects.begin(), selection.subjects.end());
  return subjects;
}

/// Tells one replayed file's run from another's.
std::string fingerprint(const std::vector<golden::Section>& sections) {
  std::uint64_t hash = 0;
  for (const golden::Section& section : sections) {
    for (std::size_t i = 0; i < section.operands.size(); ++i) {
      for (int source = 0; source < max_sources; ++source) hash = detail::mix(hash + section.operands[i][source] + 1);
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
