// Runs the case that the command line names, with its bug or, after the word `fixed`, without it. Or lists the cases.
#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>

struct Case {
  const char* name;
  void (*run)(bool is_fixed);
};

#define CASE(function) \
  Case { #function, function }

template <class T = int>
T* on_device(std::size_t count = 1024) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

inline int run_named(int count, char** words, std::initializer_list<Case> cases) {
  for (const Case& known : cases) {
    if (count == 1) std::puts(known.name);
    if (count == 1 || std::strcmp(words[1], known.name) != 0) continue;
    known.run(count > 2);
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  }
  return 0;
}
