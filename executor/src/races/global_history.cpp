#include "global_history.hpp"

namespace ptxact::executor {

void CellPage::refine(int finer) {
  std::vector<std::uint32_t> parts(size >> finer);
  for (std::size_t i = 0; !cells.empty() && i < parts.size(); ++i) parts[i] = cells[i >> (shift - finer)];
  cells = std::move(parts);
  shift = finer;
  renew_hint();
}

void CellPage::renew_hint() { hint_.store(device_address(cells.data()) << 8 | shift, std::memory_order_relaxed); }

void CellPage::pack() {
  if (shift > 1 || cells.empty()) return;
  std::vector<Run> runs;
  for (std::size_t first = 0, end = 1; first < cells.size(); first = end++) {
    const std::uint16_t step = end < cells.size() && cells[end] == cells[first] + 1 ? 1 : 0;
    while (end < cells.size() && cells[end] == cells[end - 1] + step) ++end;
    if (cells[first] != 0 || step != 0)
      runs.push_back({cells[first], static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first), step});
    if (runs.size() > cells.size() / 4) return;
  }
  runs_ = std::move(runs);
  cells = std::vector<std::uint32_t>();
}

void CellPage::unpack() {
  cells.resize(size >> shift);
  for (const Run run : std::exchange(runs_, {})) {
    for (std::uint32_t i = 0; i < run.count; ++i) cells[run.start + i * run.pitch] = run.first + i * run.step;
  }
  renew_hint();
}

std::uint32_t* CellPage::run_of(const StridedBytes& bytes) {
  constexpr std::size_t most_runs = 64;
  const int wanted_shift = std::countr_zero(bytes.size);
  if (!cells.empty() || (!runs_.empty() && shift != wanted_shift) || runs_.size() > most_runs) return nullptr;
  shift = wanted_shift;
  const Run wanted{0, static_cast<std::uint16_t>(bytes.address % size >> shift),
                   static_cast<std::uint16_t>(bytes.count), 1,
                   static_cast<std::uint16_t>(bytes.count > 1 ? bytes.stride >> shift : 1)};
  const auto last_of = [](const Run& run) { return run.start + (run.count - 1) * run.pitch; };
  for (Run& run : runs_) {
    if (last_of(run) < wanted.start || last_of(wanted) < run.start) continue;
    const int pitch = run.count == 1 ? wanted.pitch : run.pitch;
    const bool have_one_pitch = wanted.count == 1 || pitch == wanted.pitch;
    if (have_one_pitch && (run.start - wanted.start) % pitch != 0) continue;
    const bool has_one_list = run.step == 1 && run.first % max_block_threads + run.count <= max_block_threads;
    return have_one_pitch && run.start == wanted.start && run.count == wanted.count && has_one_list ? &run.first
                                                                                                    : nullptr;
  }
  return &runs_.emplace_back(wanted).first;
}

GlobalHistory& GlobalHistory::of(const Grid& grid) {
  const std::scoped_lock lock(grid.mutex);
  if (!grid.global_history) grid.global_history = std::make_shared<GlobalHistory>(grid);
  return *grid.global_history;
}

GlobalHistory::GlobalHistory(const Grid& grid)
    : kernel(grid.code),
      writable(grid),
      is_shared(grid.may_take_several_threads()),
      cluster_blocks_(grid.cluster_blocks),
      ends_(nullptr, std::free) {
  // `calloc` leaves the pages of a large grid untouched.
  if (grid.size.count() <= UINT32_MAX)
    ends_.reset(static_cast<Time*>(std::calloc(grid.clusters.count(), sizeof(Time))));
  if (!ends_) throw std::bad_alloc();
}

GlobalHistory::Region& GlobalHistory::region(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  return regions_[number];
}

CellPage& GlobalHistory::add_page(std::atomic<CellPage*>& place) {
  // Most kernels have done with a page by the time that they have come to this many more.
  constexpr std::size_t recent = 512;
  std::unique_lock lock(mutex_);
  if (place != nullptr) return *place;
  place = &pages_.emplace_back();
  if (pages_.size() <= recent) return *place;
  CellPage& old = pages_[pages_.size() - 1 - recent];
  lock.unlock();
  const std::scoped_lock page_lock(old.mutex);
  old.pack();
  return *place;
}

std::uint32_t GlobalHistory::prepend(CellPage& page, const Record& record, std::uint32_t rest) const {
  const CellPage::Link& older = link(page, rest);
  page.links.push_back({record, rest, static_cast<std::uint8_t>(older.length + 1), older.has_write || record.is_write(),
                        older.is_for_whole_gpu && record.is_for_whole_gpu()});
  return static_cast<std::uint32_t>(page.links.size() - 1);
}

std::optional<std::uint32_t> GlobalHistory::add_common_list(const Record& record) {
  const std::scoped_lock lock(mutex_);
  if (next_common_ == most_lists) return std::nullopt;
  auto& chunk = common_[(next_common_ - CellPage::first_common_list) / chunk_size];
  if (!chunk) chunk = std::make_unique<std::array<CellPage::Link, chunk_size>>();
  (*chunk)[next_common_ % chunk_size] = {record, 0, 1, record.is_write(), record.is_for_whole_gpu()};
  return next_common_++;
}

void GlobalHistory::collect(CellPage& page) {
  std::vector<CellPage::Link> old = std::exchange(page.links, std::vector<CellPage::Link>(1));
  std::vector<std::uint32_t> numbers(old.size());
  const auto mark = [&](std::uint32_t list) { numbers[list < CellPage::first_common_list ? list : 0] = 1; };
  const auto renumbered = [&](std::uint32_t list) { return list < CellPage::first_common_list ? numbers[list] : list; };
  for (const std::uint32_t cell : page.cells) mark(cell >> CellPage::thread_bits);
  std::size_t used = 1;
  // A list's rest is older than it.
  for (std::size_t i = old.size() - 1; i != 0; --i) {
    if (numbers[i] == 0) continue;
    CellPage::Link& first = old[i];
    // Whatever races with any of the reads races with this one.
    if (!first.has_write && first.record.scope == Scope::none && is_final(first.record)) first.rest = 0;
    mark(first.rest);
    ++used;
  }
  const std::size_t most = used + used / 2 + 32;
  page.links.reserve(most + 1);
  numbers[0] = 0;
  for (std::size_t i = 1; i < old.size(); ++i) {
    if (numbers[i] != 0) numbers[i] = prepend(page, old[i].record, renumbered(old[i].rest));
  }
  for (std::uint32_t& cell : page.cells)
    cell = renumbered(cell >> CellPage::thread_bits) << CellPage::thread_bits | cell % max_block_threads;
  links_.fetch_add(static_cast<std::int64_t>(most) - page.most_links, std::memory_order_relaxed);
  page.most_links = static_cast<std::uint32_t>(most);
  ++page.collections;
}

}  // namespace ptxact::executor
