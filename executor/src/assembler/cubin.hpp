// The ELF file that ptxas writes.
#pragma once

#include <elf.h>

#include <ptxact/executor/assembly.hpp>
#include <string_view>
#include <vector>

namespace ptxact::executor::assembler {

CodeHash hash_of(std::string_view bytes);

/// It refers to the bytes. Every call throws `InputError` if they are damaged.
class Cubin {
 public:
  explicit Cubin(std::string_view bytes);

  /// The bytes from its start to the end of the last part that we read.
  std::size_t size() const;
  /// The sections whose names start so.
  std::vector<std::string_view> contents_of(std::string_view prefix) const;
  /// Of the instructions and their constants.
  CodeHashes code() const;
  /// By the function's name.
  std::map<std::string, std::uint32_t> registers() const;

  /// The target of the PTX that it was made from: 80 for compute_80. 0 if it does not say.
  int source_sm() const;
  Assembly assembly() const;

 private:
  std::string_view name_of(const Elf64_Shdr& section) const;
  std::string_view contents_of(const Elf64_Shdr& section) const;
  std::vector<std::string_view> notes_in(std::string_view prefix) const;
  /// Before CUDA 13, code for chips before sm_100 has no notes, and keeps some of their facts in the header.
  bool has_notes() const;

  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace ptxact::executor::assembler
