#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace ptxact::golden {

/// An output that appears whole, on `commit`, or not at all. `-` is standard output. It, other names
/// of open descriptors such as `/dev/stdout`, and pipes are written directly. Failures throw `InputError`.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Whether an output of this name goes where standard output does.
bool is_standard_output(const std::filesystem::path& path);

/// Deletes the file that an output of this name would replace, if there is one.
void remove_output(const std::filesystem::path& path);

/// A file that a command uses, and what messages call it: `--json`, or `the operands`.
struct NamedFile {
  std::string label;
  std::filesystem::path path;
};

/// Throws `InputError` if a name is empty, or if an output is an input or another output under any
/// name. `-` is standard output among the first, and standard input among the second.
void guard_outputs(std::span<const NamedFile> outputs, std::span<const NamedFile> inputs);

/// For a program that writes one file at a time: Ctrl-C and the like first delete the unfinished one.
/// A signal that is ignored, as under `nohup`, stays so.
void discard_unfinished_file_on_signals();

}  // namespace ptxact::golden
