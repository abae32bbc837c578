// What the strong writes to one address have released.
#pragma once

#include <functional>
#include <map>

#include "isa/opcode.hpp"
#include "knowledge.hpp"

namespace ptxact::executor {

/// One for each of the scopes `cta`, `cluster` and `gpu`. No thread here is outside the last.
template <class T>
using ByScope = std::array<T, 3>;

/// The block that makes an access, and the access's scope.
struct Reach {
  std::uint64_t cluster = 0;
  std::size_t rank = 0;
  Scope scope = Scope::none;
};

inline bool are_morally_strong(Reach x, Reach y) {
  const Scope scope = std::min(x.scope, y.scope);
  return scope >= Scope::gpu ||
         (x.cluster == y.cluster && (scope == Scope::cluster || (scope == Scope::cta && x.rank == y.rank)));
}

class Flag {
 public:
  /// What the writes up to one have released. A store starts a new sequence, and atomics carry it on.
  struct Released {
    /// No other flag's has this number.
    std::uint64_t sequence = 0;
    ByScope<Known> by_scope;

    friend bool operator==(const Released&, const Released&) = default;
  };

  /// Writes count from 1.
  std::uint64_t last_write() const { return forgotten_ + writes_.size(); }
  /// The earliest write after `seen` whose value is `is_as_good` as the last one's, as are those between them.
  std::uint64_t earliest_write(std::uint64_t seen, const std::function<bool(std::uint64_t value)>& is_as_good) const;
  Released released_by(std::uint64_t write, Reach reader) const;

  /// `old_value` is what the last write has left. No more than `most_kept` writes are remembered.
  void add_write(Reach writer, const ByScope<Known>& released, bool is_atomic, std::uint64_t old_value,
                 std::uint64_t clusters, std::size_t most_kept);

  std::size_t size = 0;

 private:
  struct Write {
    std::uint64_t sequence = 0;
    /// Known once another follows.
    std::uint64_t value = 0;
    Known for_all;
    Reach writer;
  };
  struct ForNeighbours {
    std::uint64_t write = 0;
    std::uint64_t sequence = 0;
    Known known;
  };
  /// A cluster, and a rank or `whole_cluster`.
  using Neighbours = std::pair<std::uint64_t, std::size_t>;

  const Write& write_numbered(std::uint64_t number) const { return writes_[number - forgotten_ - 1]; }
  Known known_to(Neighbours neighbours, std::uint64_t write) const;
  void tell(Neighbours neighbours, const Known& news);

  std::vector<Write> writes_;
  std::uint64_t forgotten_ = 0;
  bool tells_clusters_ = false;
  std::map<Neighbours, std::vector<ForNeighbours>> for_neighbours_;
};

/// By address.
using Flags = std::map<std::uint64_t, Flag>;

}  // namespace ptxact::executor
