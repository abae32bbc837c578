// A connection between the front end and an agent: a line of JSON for each message, over a Unix socket.
#pragma once

#include <optional>
#include <string>

#include "messages.hpp"

namespace ptxact::debugger {

/// A socket, or -1 if nobody listens.
int connect_to(const std::string& name);

class Channel {
 public:
  /// Takes the descriptor. It is closed from the start if that is -1, or the other end is another user's.
  explicit Channel(int socket);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int descriptor() const { return socket_; }
  bool is_open() const { return socket_ >= 0; }
  /// Whether `receive` has something to give, or would find the channel closed.
  bool is_ready() const;

  /// Each is for `Request` and `Message`. Nothing is sent or received once the channel is closed.
  template <class T>
  void send(const T& message);
  template <class T>
  std::optional<T> receive();

 private:
  void close();

  int socket_;
  std::string unread_;
};

/// Its name is in Linux's abstract namespace, so that it leaves no file behind.
class Listener {
 public:
  Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int descriptor() const { return socket_; }
  const std::string& name() const { return name_; }
  int accept() const;

 private:
  int socket_;
  std::string name_;
};

}  // namespace ptxact::debugger
