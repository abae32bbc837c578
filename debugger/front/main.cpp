// `ptxact debug` runs this as: debugger console|adapter PTXACT [OPTION...] -- [COMMAND...]
//
// It is a program of its own so that `ptxact`, which is copied to GPU machines, needs no library for terminals.
#include <algorithm>
#include <cstdio>

#include "adapter.hpp"
#include "console.hpp"

int main(int argc, char** argv) try {
  using namespace ptxact::debugger;
  const Words words(argv, argv + argc);
  const auto marker = std::ranges::find(words, "--");
  if (marker == words.end() || marker - words.begin() < 3) throw Refusal("run `ptxact debug`, and not this program");
  Session session({words[2], {words.begin() + 3, marker}, {marker + 1, words.end()}});
  return words[1] == "adapter" ? run_adapter(session) : run_console(session);
} catch (const std::exception& error) {
  std::fprintf(stderr, "ptxact: %s\n", error.what());
  return 2;
}
