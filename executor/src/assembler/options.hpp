// ptxas's command line.
#pragma once

#include <optional>
#include <ptxact/executor/rewrites.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor::assembler {

class Options {
 public:
  explicit Options(std::string_view command_line);

  /// The last value of an option, given its two names.
  std::optional<std::string> value_of(std::string_view name, std::string_view long_name) const;
  /// Those that can change the machine code, as arguments. None names a file, a kernel or the target.
  std::vector<std::string> arguments() const;
  /// What our rules need to know of this release with these options.
  RewriteOptions for_rewrites(Release release) const;

 private:
  struct Option {
    std::string name;
    std::string value;
  };

  std::vector<Option> options_;
};

/// The release that a banner such as `ptxas --version` names.
std::optional<Release> release_in(std::string_view banner);

/// What nvcc and Triton pass, the likeliest first.
std::vector<std::string> usual_options();

}  // namespace ptxact::executor::assembler
