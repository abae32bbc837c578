#include <algorithm>
#include <bit>
#include <mutex>
#include <ptxact/executor/footprint.hpp>
#include <unordered_map>
#include <utility>

namespace ptxact::executor {
namespace {

constexpr int page_bits = 12, level_bits = 10;
constexpr std::size_t page_bytes = 1 << page_bits, piece_bytes = 512, word_bits = 64;
constexpr std::uint16_t several_places = UINT16_MAX;
constexpr auto relaxed = std::memory_order_relaxed;

/// For those of the 64 bytes at `address` that lie from `first` to `end`.
constexpr std::uint64_t bits_within(std::uint64_t address, std::uint64_t first, std::uint64_t end) {
  const std::uint64_t from = first > address ? ~std::uint64_t{0} << (first - address) : ~std::uint64_t{0};
  return end - address >= word_bits ? from : from & ~(~std::uint64_t{0} << (end - address));
}

struct Page {
  static constexpr int shift = page_bits;

  Page& at(std::uint64_t /*address*/) { return *this; }
  /// `bits` are of the 64 bytes around the address.
  void add(std::uint64_t address, std::uint64_t bits, std::uint16_t place, bool is_alone) {
    std::atomic<std::uint64_t>& word = words[address % page_bytes / word_bits];
    const std::uint64_t old = word.load(relaxed);
    if ((bits & ~old) == 0) return;
    is_alone || ~bits == 0 ? word.store(old | bits, relaxed) : void(word.fetch_or(bits, relaxed));
    std::atomic<std::uint16_t>& known = places[address % page_bytes / piece_bytes];
    if (const std::uint16_t before = known.load(relaxed); before != place)
      known.store(before == 0 ? place : several_places, relaxed);
  }
  template <class Visit>
  void for_each(std::uint64_t first, const Visit& visit) const {
    visit(first, *this);
  }

  std::array<std::atomic<std::uint64_t>, page_bytes / word_bits> words{};
  std::array<std::atomic<std::uint16_t>, page_bytes / piece_bytes> places{};
};

/// One level of a page table, which threads fill without a lock.
template <class Child>
struct Table {
  static constexpr int shift = Child::shift + level_bits;

  Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() {
    for (const std::atomic<Child*>& child : children) delete child.load(relaxed);
  }

  Page& at(std::uint64_t address) {
    std::atomic<Child*>& entry = children[(address >> Child::shift) % children.size()];
    Child* const child = entry.load(std::memory_order_acquire);
    return (child != nullptr ? child : make(entry))->at(address);
  }
  [[gnu::noinline]] static Child* make(std::atomic<Child*>& entry) {
    auto made = std::make_unique<Child>();
    Child* earlier = nullptr;
    return entry.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier;
  }
  template <class Visit>
  void for_each(std::uint64_t first, const Visit& visit) const {
    for (std::uint64_t i = 0; i < children.size(); ++i) {
      if (const Child* const child = children[i].load(relaxed)) child->for_each(first | i << Child::shift, visit);
    }
  }

  std::array<std::atomic<Child*>, 1 << level_bits> children{};
};

}  // namespace

struct Footprint::Pages {
  /// Each way of touching has addresses of its own, above all real ones.
  static constexpr int touch_shift = 50;

  Table<Table<Table<Table<Page>>>> table;
  std::mutex mutex;
  std::unordered_map<std::uint64_t, std::uint16_t> numbers;
};

Footprint::Footprint() : pages_(std::make_unique<Pages>()) {}

Footprint::~Footprint() = default;

std::uint16_t Footprint::number_of_place(std::uint64_t key, const std::function<std::string()>& describe) {
  const std::scoped_lock lock(pages_->mutex);
  const auto [entry, is_new] = pages_->numbers.try_emplace(key, several_places);
  if (is_new && places_.size() + 1 < several_places) {
    places_.push_back(describe());
    entry->second = static_cast<std::uint16_t>(places_.size());
  }
  return entry->second;
}

void Footprint::add(Touch touch, std::uint64_t address, std::size_t size, std::uint16_t place) {
  const std::uint64_t first = address | static_cast<std::uint64_t>(touch) << Pages::touch_shift, end = first + size;
  Page* page = nullptr;
  for (std::uint64_t at = first / word_bits * word_bits; at < end; at += word_bits) {
    if (page == nullptr || at % page_bytes == 0) page = &pages_->table.at(at);
    page->add(at, bits_within(at, first, end), place, !is_shared.load(relaxed));
  }
}

void Footprint::add(Touch touch, const StridedBytes& bytes, std::uint16_t place) {
  const bool is_alone = !is_shared.load(relaxed);
  const std::uint64_t way = static_cast<std::uint64_t>(touch) << Pages::touch_shift;
  Page* page = nullptr;
  std::uint64_t last = 0;
  bytes.for_each_mask([&](std::uint64_t first, std::uint64_t bits) {
    if ((std::exchange(last, first) ^ first) >= page_bytes || page == nullptr) page = &pages_->table.at(first | way);
    page->add(first, bits, place, is_alone);
  });
}

void Footprint::add_each(Touch touch, std::span<const std::uint64_t> addresses, std::size_t size, std::uint16_t place) {
  const bool is_alone = !is_shared.load(relaxed);
  const std::uint64_t way = static_cast<std::uint64_t>(touch) << Pages::touch_shift;
  const std::uint64_t bits = ~std::uint64_t{0} >> (word_bits - size);
  Page* page = nullptr;
  for (auto next = addresses.begin(), last = next; next != addresses.end();) {
    const std::uint64_t first = *next;
    if (page == nullptr || (first ^ *last) >= page_bytes) page = &pages_->table.at(first | way);
    std::uint64_t all = 0;
    for (last = next; next != addresses.end() && (first ^ *next) < word_bits; ++next) all |= bits << *next % word_bits;
    page->add(first, all, place, is_alone);
  }
}

bool Footprint::covers(Touch touch, std::uint64_t address, std::size_t size) {
  const std::uint64_t first = address | static_cast<std::uint64_t>(touch) << Pages::touch_shift, end = first + size;
  const Page* page = nullptr;
  for (std::uint64_t at = first / word_bits * word_bits; at < end; at += word_bits) {
    if (page == nullptr || at % page_bytes == 0) page = &pages_->table.at(at);
    if ((bits_within(at, first, end) & ~page->words[at % page_bytes / word_bits].load(relaxed)) != 0) return false;
  }
  return true;
}

void Footprint::add_whole(Touch touch, std::uint64_t address, std::size_t size) {
  std::vector<Piece>& pieces = pieces_[static_cast<int>(touch)];
  if (!pieces.empty() && pieces.back().end == address) return void(pieces.back().end += size);
  if (size != 0) pieces.push_back({address, address + size});
}

void Footprint::finish() {
  for (std::vector<Piece>& pieces : pieces_) {
    std::ranges::sort(pieces, {}, &Piece::first);
    for (std::size_t i = 1; i < pieces.size(); ++i) pieces[i].end = std::max(pieces[i].end, pieces[i - 1].end);
  }
  pages_->table.for_each(0, [&](std::uint64_t start, const Page& page) {
    std::vector<Piece>& pieces = pieces_[start >> Pages::touch_shift];
    for (std::size_t i = 0; i < page.places.size(); ++i) {
      Piece piece{.first = start % (std::uint64_t{1} << Pages::touch_shift) + i * piece_bytes, .place = page.places[i]};
      if (piece.place == 0) continue;
      piece.end = piece.first + piece_bytes;
      Bits bits;
      for (std::size_t word = 0; word < bits.size(); ++word) bits[word] = page.words[i * bits.size() + word];
      if (std::ranges::any_of(bits, [](std::uint64_t word) { return ~word != 0; })) {
        // An array of structures has the same bits again and again.
        if (bits_.empty() || bits_.back() != bits) bits_.push_back(bits);
        piece.bits = static_cast<std::uint32_t>(bits_.size());
      }
      const Piece last = pieces.empty() ? Piece{} : pieces.back();
      const bool goes_on = last.end == piece.first && last.bits == 0 && piece.bits == 0 && last.place == piece.place;
      goes_on ? void(pieces.back().end = piece.end) : pieces.push_back(piece);
    }
  });
  pages_.reset();
}

std::uint64_t Footprint::bits_at(const Piece& piece, std::uint64_t address) const {
  return piece.bits != 0 ? bits_[piece.bits - 1][address % piece_bytes / word_bits]
                         : bits_within(address, piece.first, piece.end);
}

std::optional<Footprint::Touched> Footprint::find(Touch touch, std::uint64_t address, std::size_t size) const {
  const std::span<const Piece> all = pieces(touch);
  const std::uint64_t end = address + size;
  for (auto piece = std::ranges::upper_bound(all, address, {}, &Piece::end); piece != all.end() && piece->first < end;
       ++piece) {
    const bool has_place = piece->place != 0 && piece->place != several_places;
    for (std::uint64_t at = std::max(address, piece->first) / word_bits * word_bits; at < std::min(end, piece->end);
         at += word_bits) {
      if (const std::uint64_t bits = bits_at(*piece, at) & bits_within(at, address, end))
        return Touched{at + std::countr_zero(bits), touch,
                       has_place ? std::string_view(places_[piece->place - 1]) : ""};
    }
  }
  return std::nullopt;
}

std::optional<Footprint::Touched> Footprint::conflict_with(std::uint64_t address, std::size_t size, Touch touch) const {
  for (const Touch own : all_touches) {
    if (const std::optional<Touched> found = conflict(own, touch) ? find(own, address, size) : std::nullopt)
      return found;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Footprint::shared_with(Touch own, const Footprint& other, Touch others,
                                                    const std::function<bool(std::uint64_t)>& wanted) const {
  const std::span<const Piece> left = pieces(own), right = other.pieces(others);
  for (auto x = left.begin(), y = right.begin(); x != left.end() && y != right.end();) {
    const std::uint64_t first = std::max(x->first, y->first), end = std::min(x->end, y->end);
    for (std::uint64_t at = first / word_bits * word_bits; first < end && at < end; at += word_bits) {
      const std::uint64_t bits = bits_at(*x, at) & other.bits_at(*y, at);
      if (bits == 0) continue;
      if (wanted(at + std::countr_zero(bits))) return at + std::countr_zero(bits);
      break;
    }
    if (x->end <= y->end) {
      x = std::ranges::upper_bound(x + 1, left.end(), y->first, {}, &Piece::end);
    } else {
      y = std::ranges::upper_bound(y + 1, right.end(), x->first, {}, &Piece::end);
    }
  }
  return std::nullopt;
}

std::size_t Footprint::bytes() const {
  std::size_t total = sizeof *this + bits_.size() * sizeof(Bits);
  for (const std::vector<Piece>& pieces : pieces_) total += pieces.size() * sizeof(Piece);
  for (const std::string& place : places_) total += place.size();
  return total;
}

}  // namespace ptxact::executor
