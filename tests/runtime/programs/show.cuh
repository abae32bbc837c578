// These programs print what CUDA gives them. The tests compare that with what they printed on a GPU.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void show(const char* what, cudaError_t error) { std::printf("%s: %s\n", what, cudaGetErrorName(error)); }
inline void show(const char* what, long long value) { std::printf("%s: %lld\n", what, value); }
#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)

/// For a call that is only there to set the scene.
#define MUST(...) must(#__VA_ARGS__, __VA_ARGS__)
inline void must(const char* what, cudaError_t error) {
  if (error == cudaSuccess) return;
  show(what, error);
  std::exit(1);
}

/// FNV-1a of bytes on the device.
inline void show_digest(const char* what, const void* device, std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  MUST(cudaMemcpy(bytes.data(), device, size, cudaMemcpyDefault));
  unsigned long long digest = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) digest = (digest ^ byte) * 0x100000001b3;
  std::printf("%s: %016llx\n", what, digest);
}

/// Bits that look random, the same on every machine.
inline std::uint32_t scramble(std::uint32_t seed) {
  seed = (seed + 1) * 0x9e3779b9U;
  seed = (seed ^ (seed >> 15)) * 0x85ebca6bU;
  return seed ^ (seed >> 13);
}

/// An array on the device of `make(0)`, `make(1)` and so on. It lasts as long as the program.
template <class T, class Maker>
T* device_array(std::size_t count, Maker make) {
  std::vector<T> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(static_cast<T>(make(static_cast<std::uint32_t>(i))));
  T* array = nullptr;
  MUST(cudaMalloc(&array, count * sizeof(T)));
  MUST(cudaMemcpy(array, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}
