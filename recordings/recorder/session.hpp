// This process's part in the recording. All of this needs `recorder_lock`.
#pragma once

#include <ptxact/recordings/format.hpp>
#include <string>

namespace ptxact::recordings {

/// False once no later launch can be wanted.
bool is_recording();
/// Whether a launch of this kernel might be wanted.
bool may_want(const std::string& kernel);
/// Counts a launch, and gives its number if it is wanted.
std::optional<std::uint64_t> take_number(const std::string& kernel);

// These three throw `InputError` if the recording cannot go on.

/// Equal contents are stored once. The lock's holder may have several threads call it.
Hash store(std::string_view bytes);
void store(std::uint64_t number, const RecordedLaunch& launch);
void require_room_for_launch(std::uint64_t bytes);

/// Counts a wanted launch that is not in the recording, and says why, once for each reason.
void note_missed(const std::string& why);
/// In every process.
void stop_recording(std::string_view why);

}  // namespace ptxact::recordings
