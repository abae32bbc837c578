// The CUDA toolkit that $PTXACT_TOOLKIT names.
#pragma once

#include <gtest/gtest.h>

#include <ptxact/form.hpp>
#include <string>

namespace ptxact::machine_code {

struct ToolOutput {
  bool succeeded = false;
  std::string text;
};

/// The arguments go through the shell.
ToolOutput run_tool(const std::string& tool, const std::string& arguments);

/// Assembles a module whose text starts on line 2. The result replaces the file `cubin_path()`.
ToolOutput run_ptxas(const std::string& text, Target target);
std::string cubin_path();

/// 1209 for CUDA 12.9.
int toolkit_release();

/// The newest version of PTX that it takes, such as 88.
int toolkit_isa();

class NeedsToolkit : public testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace ptxact::machine_code
