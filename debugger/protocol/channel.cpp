#include "channel.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <random>
#include <system_error>
#include <utility>

namespace ptxact::debugger {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, kind, name, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trap, number, location, condition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traps, breakpoints, at_launch, at_once)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Focus, thread, frame)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, kind, focus, text, format, number, first, count, motion, block, traps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shown, name, value, type, reference, length)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, function, file, line, ptx_line, instruction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackFrame, place, is_inlined, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadRange, first, last, state, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, reason, breakpoints, message, returned, kernel, launch, grid_size, block_size,
                                   block, thread, frame, is_same_frame)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, kind, text, number, stop, frames, values, threads, remark)

namespace {

/// A socket on which `call`, which is `bind` or `connect`, has succeeded; or else -1.
int socket_after(decltype(&connect) call, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (call(made, reinterpret_cast<const sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + 1 + length) == 0)
    return made;
  close(made);
  return -1;
}

}  // namespace

std::string to_text(Point point) { return fmt::format("({},{},{})", point[0], point[1], point[2]); }

Point point_at(Point extent, std::uint64_t rank) {
  return {static_cast<std::uint32_t>(rank % extent[0]), static_cast<std::uint32_t>(rank / extent[0] % extent[1]),
          static_cast<std::uint32_t>(rank / extent[0] / extent[1])};
}

std::uint64_t rank_of(Point extent, Point point) {
  return (std::uint64_t{point[2]} * extent[1] + point[1]) * extent[0] + point[0];
}

int connect_to(const std::string& name) { return socket_after(connect, name); }

Channel::Channel(int socket) : socket_(socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket_, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) close();
}

Channel::~Channel() { close(); }

void Channel::close() {
  if (is_open()) ::close(std::exchange(socket_, -1));
}

bool Channel::is_ready() const {
  pollfd wanted{socket_, POLLIN};
  return unread_.find('\n') != std::string::npos || poll(&wanted, 1, 0) > 0;
}

template <class T>
void Channel::send(const T& message) {
  const std::string line =
      nlohmann::json(message).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  for (std::string_view rest = line; is_open() && !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    // What the other end sent before it went is still to be received.
    if (sent < 0) return;
    rest.remove_prefix(sent);
  }
}

template <class T>
std::optional<T> Channel::receive() {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    std::array<char, 1 << 14> bytes;
    const ssize_t count = is_open() ? TEMP_FAILURE_RETRY(read(socket_, bytes.data(), bytes.size())) : 0;
    if (count <= 0) {
      close();
      return std::nullopt;
    }
    unread_.append(bytes.data(), count);
  }
  const std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return nlohmann::json::parse(line).get<T>();
}

template void Channel::send(const Request&);
template void Channel::send(const Message&);
template std::optional<Request> Channel::receive();
template std::optional<Message> Channel::receive();

Listener::Listener() : name_(fmt::format("ptxact-debug-{}-{:x}", getpid(), std::random_device()())) {
  socket_ = socket_after(bind, name_);
  if (socket_ < 0 || listen(socket_, SOMAXCONN) != 0)
    throw std::system_error(errno, std::system_category(), "cannot make a socket for the debugger");
}

Listener::~Listener() { close(socket_); }

int Listener::accept() const { return accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC); }

}  // namespace ptxact::debugger
