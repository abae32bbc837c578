#include "code_source.hpp"

#include <fmt/format.h>

#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <ptxact/executor/parser.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::PtxImage;

std::vector<PtxImage> images_at(const void* code) {
  const Chip chip = device().settings.chip;
  const std::optional<executor::WrappedCode> wrapped = executor::unwrap(&at(static_cast<const char*>(code)));
  if (!wrapped) return executor::ptx_for(chip, executor::container_at(code));
  return wrapped->inputs.empty() ? executor::ptx_for(chip, wrapped->image)
                                 : executor::ptx_for(chip, wrapped->image, wrapped->inputs);
}

}  // namespace

std::vector<PtxImage> Source::images() const {
  const Chip chip = device().settings.chip;
  if (size) return executor::ptx_for(chip, {&at(static_cast<const char*>(code)), *size});
  if (path == nullptr) return images_at(code);
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), Result::file_not_found);
  return executor::ptx_for(chip, std::string{std::istreambuf_iterator<char>(file), {}});
}

std::string Source::file() const {
  return path != nullptr ? std::filesystem::absolute(path).string() : file_that_holds(code);
}

bool Source::is_from_nvcc() const { return code != nullptr && !size && executor::unwrap(code); }

JitOptions::JitOptions(unsigned count, const JitOption* names, void** values) {
  require(count == 0 || (names != nullptr && values != nullptr));
  const auto find = [&](JitOption name) {
    const JitOption* const found = std::find(names, names + count, name);
    return found != names + count ? values + (found - names) : nullptr;
  };
  const auto number_in = [](void** value) { return static_cast<unsigned>(executor::device_address(*value)); };
  const auto log = [&](JitOption buffer_name, JitOption size_name) {
    void **const buffer = find(buffer_name), **const size = find(size_name);
    if (buffer == nullptr || size == nullptr || *buffer == nullptr) return Log{};
    return Log{{static_cast<char*>(*buffer), number_in(size)}, size};
  };
  if (void** level = find(JitOption::optimization_level)) assembler_flags_ += fmt::format(" -O{}", number_in(level));
  if (void** debug = find(JitOption::generate_debug_info); debug != nullptr && number_in(debug) != 0)
    assembler_flags_ += " -g";
  log(JitOption::info_log_buffer, JitOption::info_log_buffer_size_bytes).write("");
  errors_ = log(JitOption::error_log_buffer, JitOption::error_log_buffer_size_bytes);
  errors_.write("");
}

void JitOptions::apply_to(PtxImage& image) const {
  if (!image.assembly.release) image.assembly.options += assembler_flags_;
}

void JitOptions::log_error(const std::string& text) const { errors_.write(text); }

void JitOptions::report_errors_of(const Source& source, const std::function<void()>& step) const {
  Result result = Result::invalid_image;
  std::string cause;
  try {
    return step();
  } catch (const executor::NoPtxError& error) {
    result = Result::no_binary;
    cause = error.what();
  } catch (const executor::ParseError& error) {
    result = Result::invalid_ptx;
    cause = fmt::format("malformed PTX at {}", error.what());
  } catch (const InputError& error) {
    cause = error.what();
  }
  log_error(cause);
  const std::string file = source.file(), message = file.empty() ? cause : fmt::format("{}: {}", file, cause);
  // A GPU's next wait succeeds after PTX that a program made itself. nvcc's is sound, so the fault is ours.
  result == Result::no_binary || source.is_from_nvcc() ? note_refusal(result, message)
                                                       : report(Report::refusal, message);
  fail(result);
}

JitOptions& JitOptions::keep_only_logs() {
  errors_.size = nullptr;
  return *this;
}

void JitOptions::Log::write(std::string_view text) const {
  if (buffer.empty()) return;
  const std::size_t length = text.copy(buffer.data(), buffer.size() - 1);
  buffer[length] = '\0';
  set_if_asked(size, std::bit_cast<void*>(length));
}

}  // namespace ptxact::runtime
