// Runs a few lines of PTX inside the module of probes/frame.txt, as probes/launch.py does on a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <ptxact/executor/program.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace ptxact::executor {

inline std::string read_probe_file(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(PTXACT_EXECUTOR_TESTS "/probes/" + name).rdbuf();
  return text.str();
}

struct Probe {
  static constexpr std::size_t words = 96;

  std::string body;
  /// `grid 2 block 8 4 cluster 2 sm_100a`. By default one block of 256, for sm_90a.
  std::string shape;
  std::string declarations;
  std::string name;

  /// Those of one file.
  static std::vector<Probe> read(const std::string& file) {
    const std::string text = read_probe_file(file);
    const std::string mark = "// probe ";
    std::vector<Probe> probes;
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      const std::size_t body = text.find('\n', at);
      const std::string heading = text.substr(at + mark.size(), body - at - mark.size());
      probes.push_back({text.substr(body + 1, text.find(mark, body) - body - 1), heading,
                        text.substr(0, text.find(mark)), heading.substr(0, heading.find(' '))});
    }
    return probes;
  }

  bool is_for_blackwell() const { return shape.ends_with("sm_100a"); }

  std::string ptx() const {
    std::string code = body;
    for (std::size_t at = 0; (at = code.find("emit ", at)) != std::string::npos;) {
      code.insert(code.find(';', at) + 1, " add.u64 %out, %out, 4;").replace(at, 4, "st.global.b32 [%out],");
    }
    std::string module = read_probe_file("frame.txt");
    if (is_for_blackwell()) module.replace(module.find("sm_90a"), 6, "sm_100a");
    module.replace(module.find("BODY"), 4, code);
    return module.replace(module.find("DECLARATIONS"), 12, declarations);
  }

  Dim3 extent(const std::string& word, std::uint32_t otherwise) const {
    const std::size_t at = (" " + shape).find(" " + word + " ");
    if (at == std::string::npos) return {otherwise};
    std::istringstream numbers(shape.substr(at + word.size()));
    std::array<std::uint32_t, 3> sizes{1, 1, 1};
    for (std::uint32_t i = 0, size = 0; i < 3 && numbers >> size; ++i) sizes[i] = size;
    return {sizes[0], sizes[1], sizes[2]};
  }

  /// `words` for each thread. Of `launch`, the shape and the parameters are replaced.
  std::vector<std::uint32_t> run(Launch launch = {}) const {
    launch.on_unproven = [](std::string_view) {};  // Probes are compared with a recording or with each other.
    launch.grid = extent("grid", 1);
    launch.block = extent("block", 256);
    if (extent("cluster", 0).x != 0) launch.cluster = extent("cluster", 0);
    const std::size_t threads = launch.grid.count() * launch.block.count();
    Memory memory;
    if (launch.findings) memory.start_checking();
    std::vector<std::uint32_t> output(words * threads);
    const std::size_t output_bytes = output.size() * sizeof(std::uint32_t);
    const std::array addresses{memory.allocate(16 * threads), memory.allocate(output_bytes), memory.allocate(65536)};
    std::uint64_t state = 1;
    for (std::size_t i = 0; i < 4 * threads; ++i) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      reinterpret_cast<std::uint32_t*>(host_pointer(addresses[0]))[i] = static_cast<std::uint32_t>(state >> 32);
    }
    std::memset(host_pointer(addresses[1]), 0, output_bytes);
    // The second half stays as `allocate` left it.
    std::memset(host_pointer(addresses[2]), 0, 32768);
    launch.parameters = std::as_bytes(std::span(addresses));
    const Program program(memory, ptx(), {.chip = is_for_blackwell() ? Chip{100} : default_chip});
    program.launch(program.kernels()[0], launch);
    std::memcpy(output.data(), host_pointer(addresses[1]), output_bytes);
    return output;
  }
};

}  // namespace ptxact::executor
