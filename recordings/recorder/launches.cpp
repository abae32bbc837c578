// A recorded kernel runs alone: the recorder waits for the device, saves memory, launches it, and waits and saves
// again.
#include "launches.hpp"

#include <ptxact/error.hpp>

#include "code.hpp"
#include "hooks.hpp"
#include "memory.hpp"
#include "session.hpp"

namespace ptxact::recordings {
namespace {

using runtime::CaptureMode;

/// The streams of this process that are being captured. Under `recorder_lock`.
int captures = 0;

/// Another thread's capture would otherwise be spoilt by our waits and copies.
class RelaxedCapture {
 public:
  RelaxedCapture() { PTXACT_TRY(cuThreadExchangeStreamCaptureMode, &mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { PTXACT_TRY(cuThreadExchangeStreamCaptureMode, &mode_); }

 private:
  CaptureMode mode_ = CaptureMode::relaxed;
};

/// Other streams may be changing the same allocations, but CUDA forbids a wait for them all during a capture.
Result wait_for_device(Stream* stream) {
  return captures == 0 ? PTXACT_TRY(cuCtxSynchronize) : PTXACT_TRY(cuStreamSynchronize, stream);
}

const Card& current_card() {
  static auto* const cards = new std::map<runtime::Ordinal, Card>;
  runtime::Ordinal device = 0;
  PTXACT_CALL(cuCtxGetDevice, &device);
  if (!cards->contains(device)) cards->emplace(device, card_of(device));
  return cards->at(device);
}

CodeOf<Hash> store_code(const LoadedKernel& kernel, Chip chip) {
  LoadedCode& code = *kernel.code;
  if (code.stored) return *code.stored;
  find_source(code, kernel.name);
  find_variables(code, chip);
  CodeOf<Hash> hashes{store(code.bytes.image), {}, code.bytes.is_linked_by_driver, code.bytes.optimization_level};
  for (const std::string_view input : code.bytes.inputs) hashes.inputs.push_back(store(input));
  if (!code.bytes.source.empty()) hashes.source = store(code.bytes.source);
  return code.stored.emplace(hashes);
}

/// A program may give it as an attribute of the kernel, and not of the launch.
std::optional<executor::Dim3> required_cluster(Function* function) {
  using enum runtime::FunctionAttribute;
  const auto size = [&](runtime::FunctionAttribute attribute) {
    int value = 0;
    PTXACT_TRY(cuFuncGetAttribute, &value, attribute, function);
    return static_cast<std::uint32_t>(value);
  };
  const executor::Dim3 cluster{size(required_cluster_width), size(required_cluster_height),
                               size(required_cluster_depth)};
  return cluster.count() != 0 ? std::optional(cluster) : std::nullopt;
}

class Recorder {
 public:
  Recorder(const LaunchRequest& request, const LoadedKernel& kernel) : stream_(request.stream), memory_(stream_) {
    launch_.kernel = kernel.name;
    launch_.card = current_card();
    launch_.code = store_code(kernel, launch_.card.chip);
    launch_.shape = request.shape;
    if (!launch_.shape.cluster) launch_.shape.cluster = required_cluster(kernel.function);
    launch_.arguments = arguments_of(kernel.function, request.arguments, request.extra);
    require_success(wait_for_device(stream_), "earlier work");
    std::erase_if(kernel.code->variables, [&](const std::string& name) {
      Address address = 0;
      std::size_t size = 0;
      const Result result = PTXACT_TRY(cuModuleGetGlobal_v2, &address, &size, kernel.module, name.c_str());
      if (result == Result::success) memory_.add_variable(name, address, size);
      return result == Result::not_found;
    });
    for (const std::string& argument : launch_.arguments) memory_.add_pointers_in(argument);
    memory_.save_before();
  }

  void finish(std::uint64_t number) {
    launch_.error = static_cast<int>(wait_for_device(stream_));
    if (launch_.error == 0) memory_.save_after();
    launch_.memory = std::move(memory_).regions();
    store(number, launch_);
  }

 private:
  Stream* stream_;
  ReachedMemory memory_;
  RecordedLaunch launch_;
};

/// Whatever goes wrong with the recording, the program goes on.
void attempt(const std::string& kernel, const std::function<void()>& step) {
  try {
    const RelaxedCapture relaxed;
    step();
  } catch (const DriverError& error) {
    note_missed(fmt::format("{}: {}", kernel, error.what()));
  } catch (const std::exception& error) {
    stop_recording(error.what());
  }
}

Result note_capture(Result result) {
  if (result == Result::success) ++captures;
  return result;
}

}  // namespace

bool runs_work(Stream* stream) {
  runtime::CaptureStatus status{};
  return PTXACT_TRY(cuStreamIsCapturing, stream, &status) == Result::success && status == runtime::CaptureStatus::none;
}

void apply_attribute(const runtime::CUlaunchAttribute& attribute, LaunchShape& shape) {
  if (attribute.id == runtime::LaunchAttribute::cooperative) shape.cooperative = attribute.value.number != 0;
  if (attribute.id != runtime::LaunchAttribute::cluster_dimension) return;
  const auto [x, y, z] = attribute.value.cluster;
  if (x != 0 && y != 0 && z != 0) shape.cluster = {x, y, z};
}

Result record_launch(const LaunchRequest& request, const std::function<Result()>& launch) {
  const std::scoped_lock lock(recorder_lock());
  if (!is_recording() || request.function == nullptr || !runs_work(request.stream)) return launch();
  std::string name = "a kernel";
  std::optional<std::uint64_t> number;
  std::optional<Recorder> recorder;
  attempt(name, [&] {
    const LoadedKernel kernel = kernel_of(request.function);
    name = "kernel " + kernel.name;
    if (number = take_number(kernel.name); !number) return;
    if (!kernel.code) return note_missed(name + ": its code was not loaded by a documented call");
    recorder.emplace(request, kernel);
  });
  const Result result = launch();
  if (recorder && number && result == Result::success) attempt(name, [&] { recorder->finish(*number); });
  return result;
}

PTXACT_HOOK(cuLaunchKernel, 11030, Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream,
            void** arguments, void** extra) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, {}, shared_bytes};
  return record_launch({function, shape, stream, arguments, extra}, [&] {
    return PTXACT_PASS_ON(cuLaunchKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                          stream, arguments, extra);
  });
}

PTXACT_HOOK(cuLaunchKernel_ptsz, 11030, Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream,
            void** arguments, void** extra) {
  return hook_cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                             own_stream(stream), arguments, extra);
}

PTXACT_HOOK(cuLaunchCooperativeKernel, 11030, Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream,
            void** arguments) {
  const LaunchShape shape{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, {}, shared_bytes, true};
  return record_launch({function, shape, stream, arguments}, [&] {
    return PTXACT_PASS_ON(cuLaunchCooperativeKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                          shared_bytes, stream, arguments);
  });
}

PTXACT_HOOK(cuLaunchCooperativeKernel_ptsz, 11030, Function* function, unsigned grid_x, unsigned grid_y,
            unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
            Stream* stream, void** arguments) {
  return hook_cuLaunchCooperativeKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                                        own_stream(stream), arguments);
}

PTXACT_HOOK(cuLaunchKernelEx, 12000, const runtime::CUlaunchConfig* config, Function* function, void** arguments,
            void** extra) {
  const auto launch = [&] { return PTXACT_PASS_ON(cuLaunchKernelEx, config, function, arguments, extra); };
  if (config == nullptr || (config->attrs == nullptr && config->numAttrs != 0)) return launch();
  LaunchShape shape{{config->gridDimX, config->gridDimY, config->gridDimZ},
                    {config->blockDimX, config->blockDimY, config->blockDimZ},
                    {},
                    config->sharedMemBytes};
  for (unsigned i = 0; i < config->numAttrs; ++i) apply_attribute(config->attrs[i], shape);
  return record_launch({function, shape, config->hStream, arguments, extra}, launch);
}

PTXACT_HOOK(cuLaunchKernelEx_ptsz, 12000, const runtime::CUlaunchConfig* config, Function* function, void** arguments,
            void** extra) {
  if (config == nullptr) return hook_cuLaunchKernelEx(config, function, arguments, extra);
  runtime::CUlaunchConfig own = *config;
  own.hStream = own_stream(own.hStream);
  return hook_cuLaunchKernelEx(&own, function, arguments, extra);
}

PTXACT_HOOK(cuStreamBeginCapture_v2, 11030, Stream* stream, CaptureMode mode) {
  const std::scoped_lock lock(recorder_lock());
  return note_capture(PTXACT_PASS_ON(cuStreamBeginCapture_v2, stream, mode));
}

PTXACT_HOOK(cuStreamBeginCapture_v2_ptsz, 11030, Stream* stream, CaptureMode mode) {
  return hook_cuStreamBeginCapture_v2(own_stream(stream), mode);
}

PTXACT_HOOK(cuStreamBeginCaptureToGraph, 12030, Stream* stream, runtime::Graph* graph, const void* dependencies,
            const void* edges, std::size_t count, CaptureMode mode) {
  const std::scoped_lock lock(recorder_lock());
  return note_capture(PTXACT_PASS_ON(cuStreamBeginCaptureToGraph, stream, graph, dependencies, edges, count, mode));
}

PTXACT_HOOK(cuStreamBeginCaptureToGraph_ptsz, 12030, Stream* stream, runtime::Graph* graph, const void* dependencies,
            const void* edges, std::size_t count, CaptureMode mode) {
  return hook_cuStreamBeginCaptureToGraph(own_stream(stream), graph, dependencies, edges, count, mode);
}

PTXACT_HOOK(cuStreamEndCapture, 11030, Stream* stream, runtime::Graph** graph) {
  const std::scoped_lock lock(recorder_lock());
  const bool was_capturing = !runs_work(stream);
  const Result result = PTXACT_PASS_ON(cuStreamEndCapture, stream, graph);
  if (was_capturing && runs_work(stream) && captures > 0) --captures;
  return result;
}

PTXACT_HOOK(cuStreamEndCapture_ptsz, 11030, Stream* stream, runtime::Graph** graph) {
  return hook_cuStreamEndCapture(own_stream(stream), graph);
}

}  // namespace ptxact::recordings
