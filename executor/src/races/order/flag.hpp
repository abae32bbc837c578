// What the strong writes to one address have released.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "isa/opcode.hpp"
#include "knowledge.hpp"
#include "machine/warp.hpp"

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

inline bool are_morally_strong(const Reach& x, const Reach& y) {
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
  /// `last` is what the reader's cluster has last been given for all clusters. It is used again if it is the same.
  Released released_by(std::uint64_t number, const Reach& reader, Known& last) const;

  /// `old_value` is what the last write has left. No more than `most_kept` writes are remembered.
  void add_write(const Reach& writer, const ByScope<Known>& released, bool is_atomic, std::uint64_t old_value,
                 std::uint64_t clusters, std::size_t most_kept);

  std::size_t size = 0;

 private:
  struct Write {
    std::uint64_t sequence = 0;
    /// Known once another follows.
    std::uint64_t value = 0;
    /// What it has released to all clusters, as in `Knowledge`.
    ClusterClocks others;
    ClusterClocks proxied;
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

class Flags {
 public:
  void clear() { flags_.clear(); }
  bool contains(std::uint64_t address) const { return flags_.contains(address); }
  /// For an aligned write.
  Flag& open(std::uint64_t address, std::size_t size) {
    sizes_ |= static_cast<std::uint32_t>(size);
    Flag& flag = flags_[address];
    flag.size = size;
    return flag;
  }
  /// Calls `visit(flag, whether it has just these bytes)` for those that overlap them.
  template <class Visit>
  void for_each(std::uint64_t address, std::size_t size, const Visit& visit) const {
    for (const int shift : WarpLanes{sizes_}) {
      const std::size_t each = std::size_t{1} << shift;
      for (std::uint64_t at = address & -each; at < address + size; at += each) {
        const auto found = flags_.find(at);
        if (found != flags_.end() && found->second.size == each) visit(found->second, each == size);
      }
    }
  }

 private:
  std::unordered_map<std::uint64_t, Flag> flags_;
  /// All that there have been, which are powers of two.
  std::uint32_t sizes_ = 0;
};

}  // namespace ptxact::executor
