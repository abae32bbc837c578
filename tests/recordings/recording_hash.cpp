// Prints the name that a file would have among a recording's contents.
#include <cstdio>
#include <fstream>
#include <ptxact/recordings/format.hpp>
#include <sstream>

int main(int /*count*/, char** arguments) {
  std::ostringstream bytes;
  bytes << std::ifstream(arguments[1], std::ios::binary).rdbuf();
  std::puts(ptxact::recordings::hash_of(bytes.str()).c_str());
}
