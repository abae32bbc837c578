// Contexts.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

/// The calling thread's contexts. It has no destructor either, since those of a thread run before a program's own.
class ContextStack {
 public:
  bool empty() const { return size_ == 0; }
  Context* back() const { return contexts_[size_ - 1]; }
  void pop_back() { --size_; }
  void push_back(Context* context) {
    require(size_ < contexts_.size(), Result::out_of_memory);
    contexts_[size_++] = context;
  }

 private:
  std::array<Context*, 256> contexts_{};
  std::size_t size_ = 0;
};

thread_local ContextStack context_stack;

constexpr unsigned known_context_flags = 0xff;

void restore_variables(const Module& module) {
  for (std::size_t i = 0; i < module.initial_values.size(); ++i) {
    const executor::DeviceVariable& variable = module.program->variables()[i];
    char* const first = reinterpret_cast<char*>(executor::host_pointer(variable.address));
    std::fill(std::ranges::copy(module.initial_values[i], first).out, first + variable.size, 0);
  }
}

/// Frees all that a context owns, and forgets its fault.
void clear(Context& context) {
  Device& gpu = device();
  // Other threads may queue more while this one waits.
  const std::shared_ptr<Context> kept = gpu.contexts.share(&context);
  do {
    wait_for_all(context);
  } while (!std::ranges::all_of(context.busy, [](const auto& stream) { return is_done(*stream); }));
  show_kernel_output();
  const auto is_owned = [&](const auto& object) { return object.owner == &context; };
  // A pool belongs to the device.
  for (const auto& [address, allocation] : std::map(gpu.allocations)) {
    if (is_owned(*allocation)) allocation->pool ? void(allocation->owner = nullptr) : void(unlist_allocation(address));
  }
  std::erase_if(gpu.captures, [&](const auto& capture) { return is_owned(*capture->streams.front()); });
  gpu.streams.remove_if(is_owned);
  gpu.events.remove_if(is_owned);
  gpu.functions.remove_if([&](const Function& function) { return is_owned(*function.module); });
  gpu.modules.remove_if([&](Module& module) {
    if (&context == gpu.primary) restore_variables(module);
    return is_owned(module);
  });
  if (&context == gpu.primary) {
    for (const executor::Range& range : gpu.memory.ranges()) gpu.memory.release(range.address, executor::Origin::heap);
  }
  context = {.id = ++gpu.last_id};
}

std::size_t& limit_of(Context& context, int limit) {
  require(limit >= 0 && limit < std::ssize(context.limits), Result::unsupported_limit);
  require(limit != Context::synchronisation_depth_limit || device().settings.chip.sm < 90, Result::unsupported_limit);
  return context.limits[limit];
}

}  // namespace

Context& context_or_current(Context* handle) {
  Device& gpu = device();
  if (handle == nullptr) {
    require(!context_stack.empty(), Result::invalid_context);
    Context& context = gpu.contexts.get(context_stack.back(), Result::context_destroyed);
    require(&context != gpu.primary || gpu.primary_users > 0, Result::context_destroyed);
    return context;
  }
  return gpu.contexts.get(handle, Result::invalid_context);
}

Context& current_context() {
  Context& context = context_or_current(nullptr);
  require(!context.fault_is_known, context.fault);
  return context;
}

void wait_for_all_contexts() {
  for (const auto& [handle, context] : device().contexts.all()) wait_for_all(*context);
}

PTXACT_API Result cuDevicePrimaryCtxRetain(Context** context, Ordinal ordinal) {
  return guarded([&] {
    at(context) = device(ordinal).primary;
    ++device().primary_users;
    keep_from_children();
  });
}

PTXACT_API Result cuDevicePrimaryCtxRelease_v2(Ordinal ordinal) {
  return guarded([&] {
    Device& gpu = device(ordinal);
    require(gpu.primary_users > 0, Result::invalid_context);
    if (--gpu.primary_users == 0) clear(*gpu.primary);
  });
}

PTXACT_API Result cuDevicePrimaryCtxReset_v2(Ordinal ordinal) {
  return guarded([&] { clear(*device(ordinal).primary); });
}

PTXACT_API Result cuDevicePrimaryCtxSetFlags_v2(Ordinal ordinal, unsigned flags) {
  return guarded([&] {
    require(flags <= known_context_flags);
    device(ordinal).primary->flags = flags;
  });
}

PTXACT_API Result cuDevicePrimaryCtxGetState(Ordinal ordinal, unsigned* flags, int* active) {
  return guarded([&] {
    at(flags) = device(ordinal).primary->flags;
    at(active) = device().primary_users > 0;
  });
}

PTXACT_API Result cuCtxCreate_v2(Context** context, unsigned flags, Ordinal ordinal) {
  return guarded([&] {
    Device& gpu = device(ordinal);
    require(context != nullptr && flags <= known_context_flags);
    context_stack.push_back(*context = gpu.contexts.add(Context{.id = ++gpu.last_id, .flags = flags}));
    keep_from_children();
  });
}

PTXACT_API Result cuCtxCreate_v3(Context** context, void* /*affinities*/, int count, unsigned flags, Ordinal ordinal) {
  if (count != 0) return guarded([] { refuse("a context with an execution affinity"); });
  return cuCtxCreate_v2(context, flags, ordinal);
}

PTXACT_API Result cuCtxCreate_v4(Context** context, void* parameters, unsigned flags, Ordinal ordinal) {
  // The structure starts with its list of affinities.
  const bool has_affinities = parameters != nullptr && *static_cast<void**>(parameters) != nullptr;
  return cuCtxCreate_v3(context, nullptr, has_affinities, flags, ordinal);
}

PTXACT_API Result cuCtxDestroy_v2(Context* context) {
  return guarded([&] {
    require(context != nullptr);
    require(context != device().primary, Result::invalid_context);
    clear(context_or_current(context));
    device().contexts.remove(context);
    if (!context_stack.empty() && context_stack.back() == context) context_stack.pop_back();
  });
}

PTXACT_API Result cuCtxPushCurrent_v2(Context* context) {
  return guarded([&] { context_stack.push_back(&device().contexts.get(context, Result::invalid_context)); });
}

PTXACT_API Result cuCtxPopCurrent_v2(Context** context) {
  return guarded([&] {
    device();
    require(!context_stack.empty(), Result::invalid_context);
    set_if_asked(context, context_stack.back());
    context_stack.pop_back();
  });
}

PTXACT_API Result cuCtxSetCurrent(Context* context) {
  return guarded([&] {
    require(device().contexts.has(context) || context == nullptr, Result::invalid_context);
    if (!context_stack.empty()) context_stack.pop_back();
    if (context != nullptr) context_stack.push_back(context);
  });
}

PTXACT_API Result cuCtxGetCurrent(Context** context) {
  // The runtime asks before each of its calls, and the answer needs no lock.
  try {
    device();
    at(context) = context_stack.empty() ? nullptr : context_stack.back();
    return Result::success;
  } catch (const Failure& failure) {
    return failure.result;
  }
}

PTXACT_API Result cuCtxGetDevice_v2(Ordinal* ordinal, Context* context) {
  return guarded([&] {
    context_or_current(context);
    at(ordinal) = 0;
  });
}

PTXACT_API Result cuCtxGetDevice(Ordinal* ordinal) { return cuCtxGetDevice_v2(ordinal, nullptr); }

PTXACT_API Result cuCtxGetFlags(unsigned* flags) {
  return guarded([&] { at(flags) = current_context().flags; });
}

PTXACT_API Result cuCtxSetFlags(unsigned flags) {
  return guarded([&] {
    require(flags <= known_context_flags);
    current_context().flags = flags;
  });
}

PTXACT_API Result cuCtxGetId(Context* context, std::uint64_t* id) {
  return guarded([&] { at(id) = context_or_current(context).id; });
}

PTXACT_API Result cuCtxGetApiVersion(Context* context, unsigned* version) {
  return guarded([&] {
    context_or_current(context);
    at(version) = 3020;
  });
}

PTXACT_API Result cuCtxSynchronize() {
  return guarded([] {
    for (const auto& capture : device().captures) capture->invalidated = true;
    require(device().captures.empty(), Result::capture_unsupported);
    wait_for_device();
  });
}

PTXACT_API Result cuCtxSynchronize_v2(Context* context) {
  if (context == nullptr) return cuCtxSynchronize();
  if (const Result pushed = cuCtxPushCurrent_v2(context); pushed != Result::success) return pushed;
  const Result result = cuCtxSynchronize();
  context_stack.pop_back();
  return result;
}

PTXACT_API Result cuCtxSetLimit(int limit, std::size_t value) {
  return guarded([&] { limit_of(current_context(), limit) = value; });
}

PTXACT_API Result cuCtxGetLimit(std::size_t* value, int limit) {
  return guarded([&] { at(value) = limit_of(current_context(), limit); });
}

PTXACT_API Result cuCtxSetCacheConfig(int preference) {
  return guarded([&] {
    require(preference >= 0 && preference <= 3);
    current_context().cache_preference = preference;
  });
}

PTXACT_API Result cuCtxGetCacheConfig(int* preference) {
  return guarded([&] { at(preference) = current_context().cache_preference; });
}

// Every chip that we know has banks of four bytes, and ignores a wish for others.
PTXACT_API Result cuCtxGetSharedMemConfig(int* bank_size) {
  return guarded([&] { at(bank_size) = 1; });
}

PTXACT_API Result cuCtxSetSharedMemConfig(int /*bank_size*/) { return guarded(current_context); }
PTXACT_API Result cuCtxResetPersistingL2Cache() { return guarded(current_context); }
PTXACT_API Result cuProfilerStart() { return guarded(current_context); }
PTXACT_API Result cuProfilerStop() { return guarded(current_context); }

}  // namespace ptxact::runtime
