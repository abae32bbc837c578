// The index of a folder of vector files.
#pragma once

#include <filesystem>
#include <ptxact/golden/vector_gen.hpp>
#include <span>
#include <vector>

namespace ptxact::golden::detail {

/// Creates the folder, and removes an old index, which would be wrong if the new files were cut short.
void prepare_folder(const std::filesystem::path& folder);

void write_manifest(const std::filesystem::path& folder, std::span<const GeneratedFile> files);

/// Each file's path, form, format, count and sum.
std::vector<GeneratedFile> read_manifest(const std::filesystem::path& folder);

/// The manifest, the sums and the vector files, also where the manifest is damaged.
std::vector<std::filesystem::path> own_files(const std::filesystem::path& folder);

struct FolderAudit {
  /// Wrong sums, and vector files that the manifest does not list.
  std::vector<std::string> faults;
  std::vector<std::string> notes;
};

FolderAudit audit_folder(const std::filesystem::path& folder, std::span<const GeneratedFile> files);

}  // namespace ptxact::golden::detail
