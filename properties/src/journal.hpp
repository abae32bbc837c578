// A file that keeps each unit as it finishes, so that a killed run can go on where it stopped.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <ptxact/properties/run.hpp>
#include <vector>

namespace ptxact::properties {

/// JSON Lines: the run's header, then a result a line. A line counts once its newline is on disk.
/// Another build's results say nothing of this one, so it adds a header of its own and starts again.
/// A run that takes the results over from elsewhere adds a header that names both places, and repeats them.
class Journal {
 public:
  /// Opens or starts the journal of `run`. Throws `InputError`, and changes nothing, if the file is
  /// in use, is another run's, or is no journal.
  Journal(const Report& run, const RunOptions& options);

  /// What this build has finished already.
  [[nodiscard]] const Report& earlier() const { return earlier_; }
  void append(const Result& result);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void check_same_run(const Report& run, bool is_same_build) const;
  void check_same_place(const Report& run) const;
  void move_here(const Report& run);
  void write(const std::string& line);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
  Report earlier_;
};

}  // namespace ptxact::properties
