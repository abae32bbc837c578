// Explaining the crash of a host that touches device memory.
#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <charconv>
#include <csignal>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

struct sigaction programs_segv_action, programs_bus_action;
Device* gpu = nullptr;

/// 0 if the fault has another cause.
Address device_address_in(const siginfo_t& fault, [[maybe_unused]] const ucontext_t& context) {
  const Address given = executor::device_address(fault.si_addr);
  if (fault.si_code > 0 && executor::is_hidden(given)) return given;
#ifdef __x86_64__
  // For an address that no page table can hold, the processor does not say which it was.
  for (int index = 0; fault.si_code == SI_KERNEL && index < REG_RSP; ++index) {
    const auto value = static_cast<Address>(context.uc_mcontext.gregs[index]);
    unsigned char is_resident = 0;
    const Address page = value / getpagesize() * getpagesize();
    if (executor::is_hidden(value) && mincore(executor::host_pointer(page), 1, &is_resident) == 0) return value;
  }
#endif
  return 0;
}

void explain(Address address) {
  std::array<char, 256> text{};
  char* end = std::ranges::copy(std::string_view("ptxact: the host touched device memory near 0x"), text.data()).out;
  end = std::to_chars(end, end + 16, address, 16).ptr;
  constexpr std::string_view remedy =
      ", which crashes with a GPU too. Copy it with cudaMemcpy, or allocate it with cudaMallocManaged\n";
  end = std::ranges::copy(remedy, end).out;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), end - text.data());
}

void on_fault(int signal, siginfo_t* fault, void* context) {
  const int error = errno;
  const bool is_protected = signal == SIGSEGV && fault->si_code == SEGV_ACCERR;
  if (is_protected && gpu->order.guard.takes_fault(executor::device_address(fault->si_addr)))
    return void(errno = error);
  if (const Address address = device_address_in(*fault, *static_cast<ucontext_t*>(context))) {
    explain(address);
    if (gpu->settings.check)
      report(Report::finding, "the host touches device memory\n  touched " + describe_host_access());
  }
  const struct sigaction& next = signal == SIGSEGV ? programs_segv_action : programs_bus_action;
  if (next.sa_handler != SIG_DFL && next.sa_handler != SIG_IGN) {
    if ((next.sa_flags & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
    return (next.sa_flags & SA_SIGINFO) != 0 ? next.sa_sigaction(signal, fault, context) : next.sa_handler(signal);
  }
  // A real fault comes again when this returns.
  sigaction(signal, &next, nullptr);
  if (fault->si_code <= 0) std::raise(signal);
}

}  // namespace

std::string describe_host_access() {
  std::array<void*, 16> frames{};
  const int count = backtrace(frames.data(), frames.size());
  // The handler's frames come first, and perhaps one of `memcpy`.
  for (void* const frame : std::span(frames).first(count)) {
    Dl_info object{};
    link_map* map = nullptr;
    if (dladdr1(frame, &object, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) continue;
    const std::string_view file = object.dli_fname;
    if (file.ends_with("/libcuda.so.1") || file.ends_with("/libc.so.6") || file.starts_with("linux-vdso")) continue;
    return fmt::format("by the host at {}+{:#x}", file, executor::device_address(frame) - map->l_addr);
  }
  return "by the host";
}

bool handles_host_faults() {
  struct sigaction now{};
  if (sigaction(SIGSEGV, nullptr, &now) == 0 && now.sa_sigaction == on_fault) return true;
  say_once("the program handles SIGSEGV itself, so its uses of pinned and managed memory are not checked");
  return false;
}

void explain_host_faults() {
  gpu = &device();
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGSEGV, &action, &programs_segv_action);
  sigaction(SIGBUS, &action, &programs_bus_action);
}

}  // namespace ptxact::runtime
