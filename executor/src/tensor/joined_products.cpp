// A kernel covers a warp's tile with many `mma` instructions, and each would decode its operands again. An element of
// the result depends only on its row of A, its column of B and its accumulator, and `multiply_tile` issues the form
// along k in rising order. So chains of instructions, each of which adds to the last one's result, are one product if
// they pair every sequence of A fragments with every sequence of B fragments. It reads all its registers before it
// writes any.
#include "joined_products.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "fragments.hpp"
#include "lowering/passes.hpp"
#include "machine/block.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::size_t most_instructions = 256;

using Slots = std::vector<Slot>;

/// What the instructions have in common.
struct Shape {
  TensorForm form;
  TensorUnit unit;
  Layout a;
  Layout b;
  Layout sums;
};

/// The registers of A and of B are those of each instruction in turn.
struct Chain {
  Slots a;
  Slots b;
  Slots c;
  Slots d;
};

/// Copies a fragment's lines to or from their place in a larger matrix.
void copy_lines(std::byte* to, std::size_t to_stride, const std::byte* from, std::size_t from_stride, std::size_t lines,
                std::size_t size) {
  const auto copy = [=](auto bytes) {
    for (std::size_t i = 0; i < lines; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, bytes);
  };
  // A size that the compiler knows needs no call.
  size == 32 ? copy(std::integral_constant<std::size_t, 32>()) : copy(size);
}

/// The step reads the A fragments by row and then by depth, the B fragments likewise, and the accumulators by row.
class Product {
 public:
  Product(Shape shape, std::size_t rows, std::size_t columns, std::size_t depth, const Step& step)
      : shape_(std::move(shape)), rows_(rows), columns_(columns), depth_(depth) {
    for (std::uint32_t i = 0; i < step.reads.size(); ++i) sources_.push_back({i});
    for (std::uint32_t i = 0; i < step.writes.size(); ++i) results_.push_back({i});
  }

  void operator()(Warp& warp) const {
    warp.require_convergence();
    require_whole_warp(warp);
    const TensorForm& form = shape_.form;
    Matrices matrices{.m = rows_ * form.m, .n = columns_ * form.n, .k = depth_ * form.k};
    const std::size_t a_bytes = round_up(matrices.m * matrices.k * element_bytes(form.a), 64);
    const std::size_t b_bytes = round_up(matrices.n * matrices.k * element_bytes(form.b), 64);
    const std::size_t line = std::size_t{1} * form.n * element_bytes(form.accumulator);
    std::byte* const a = workspace(a_bytes + b_bytes + matrices.m * columns_ * line);
    std::byte* const b = a + a_bytes;
    std::byte* const sums = b + b_bytes;

    std::span<const Source> next = sources_;
    gather(warp, *shape_.a, next, a, {rows_, depth_, form.m, std::size_t{1} * form.k * element_bytes(form.a)});
    gather(warp, *shape_.b, next, b, {columns_, depth_, form.n, std::size_t{1} * form.k * element_bytes(form.b)});
    const Mosaic mosaic{rows_, columns_, form.m, line};
    gather(warp, *shape_.sums, next, sums, mosaic);
    matrices.a = {a, static_cast<std::ptrdiff_t>(matrices.k), 1};
    matrices.b = {b, 1, static_cast<std::ptrdiff_t>(matrices.k)};
    matrices.d_row_stride = static_cast<std::ptrdiff_t>(matrices.n);
    matrices.c = {matrices.d = sums, matrices.d_row_stride, 1};
    multiply_watched(warp, 0, form, shape_.unit, matrices);

    const std::size_t registers = shape_.sums->registers();
    Tile tile;
    for (std::size_t i = 0; i < rows_ * columns_; ++i) {
      copy_lines(tile.data(), line, sums + mosaic.start_of(i), mosaic.stride(), form.m, line);
      shape_.sums->scatter(warp, tile.data(), std::span(results_).subspan(i * registers, registers));
    }
  }

 private:
  /// Fragments in rows, each of some lines of bytes.
  struct Mosaic {
    std::size_t down;
    std::size_t across;
    int lines;
    std::size_t line_bytes;

    std::size_t stride() const { return across * line_bytes; }
    std::size_t start_of(std::size_t i) const { return i / across * lines * stride() + i % across * line_bytes; }
  };

  static std::byte* workspace(std::size_t size) {
    thread_local std::pair<AlignedBytes, std::size_t> room;
    if (room.second < size) room = {AlignedBytes(size), size};
    return room.first.data();
  }

  static void gather(const Warp& warp, const FragmentLayout& layout, std::span<const Source>& next, std::byte* matrix,
                     const Mosaic& mosaic) {
    Tile tile;
    for (std::size_t i = 0; i < mosaic.down * mosaic.across; ++i, next = next.subspan(layout.registers())) {
      layout.gather(warp, next.first(layout.registers()), tile.data());
      copy_lines(matrix + mosaic.start_of(i), mosaic.stride(), tile.data(), mosaic.line_bytes, mosaic.lines,
                 mosaic.line_bytes);
    }
  }

  Shape shape_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t depth_;
  std::vector<Source> sources_;
  std::vector<Destination> results_;
};

/// Takes instructions for as long as none needs what another has written, but for its own chain's last result.
class Chains {
 public:
  Chains(const Shape& shape, const std::vector<int>& readers) : shape_(shape), readers_(readers) {}

  bool add(const Step& step) {
    const auto b_start = step.reads.begin() + static_cast<std::ptrdiff_t>(shape_.a->registers());
    const auto c_start = b_start + static_cast<std::ptrdiff_t>(shape_.b->registers());
    const Slots c(c_start, step.reads.end());
    const auto is_written = [&](Slot slot) { return written_.contains(slot); };
    const auto last = std::ranges::find(chains_, c, &Chain::d);
    const bool is_in_place = last != chains_.end() && step.writes == c;
    if (std::any_of(step.reads.begin(), last == chains_.end() ? step.reads.end() : c_start, is_written)) return false;
    if (!is_in_place) {
      if (std::ranges::any_of(step.writes, is_written) ||
          std::set(step.writes.begin(), step.writes.end()).size() != c.size())
        return false;
      // The chain's last result will never be written.
      if (last != chains_.end() && std::ranges::any_of(c, [&](Slot slot) { return readers_[slot] != 1; })) return false;
    }
    Chain& chain = last != chains_.end() ? *last : chains_.emplace_back(Chain{.c = c});
    chain.a.insert(chain.a.end(), step.reads.begin(), b_start);
    chain.b.insert(chain.b.end(), b_start, c_start);
    chain.d = step.writes;
    written_.insert(step.writes.begin(), step.writes.end());
    return true;
  }

  /// Nothing unless the chains so far make a whole matrix.
  std::optional<Step> as_one_step() const {
    const std::size_t length = chains_.front().a.size();
    if (std::ranges::any_of(chains_, [&](const Chain& chain) { return chain.a.size() != length; })) return std::nullopt;
    std::set<Slots> rows;
    std::set<Slots> columns;
    std::map<std::pair<Slots, Slots>, const Chain*> grid;
    for (const Chain& chain : chains_) {
      rows.insert(chain.a);
      columns.insert(chain.b);
      grid[{chain.a, chain.b}] = &chain;
    }
    if (grid.size() != chains_.size() || grid.size() != rows.size() * columns.size()) return std::nullopt;
    Step step;
    const auto append = [](Slots& list, const Slots& more) { list.insert(list.end(), more.begin(), more.end()); };
    for (const Slots& row : rows) append(step.reads, row);
    for (const Slots& column : columns) append(step.reads, column);
    for (const auto& [operands, chain] : grid) {
      append(step.reads, chain->c);
      append(step.writes, chain->d);
    }
    const std::function<void(Warp&)> product =
        Product(shape_, rows.size(), columns.size(), length / shape_.a->registers(), step);
    step.run = [product](Block& block, const Step& self) { block.for_each_warp(self, product); };
    return step;
  }

 private:
  const Shape& shape_;
  const std::vector<int>& readers_;
  std::vector<Chain> chains_;
  std::set<Slot> written_;
};

/// An `mma` is two steps: the warp gathers, and multiplies.
bool starts_mma(std::span<const Step> steps) {
  return steps.size() >= 2 && steps[0].role == Role::collective && steps[0].guard == no_slot &&
         steps[0].instruction != nullptr && steps[1].instruction == steps[0].instruction &&
         steps[0].instruction->decoded->name == "mma";
}

/// Nothing for a form with operands beyond A, B and C, or with several products in a warp.
std::optional<Shape> shape_of(const Step& step, Chip chip) {
  const std::string& spelling = step.instruction->decoded->text;
  if (spelling.find(".m8n8k4.") != std::string::npos && spelling.find(".f16") != std::string::npos) return std::nullopt;
  const TensorForm form = as_read_from_registers(parse_tensor_form(spelling));
  if (form.sparse || form.scale_count != 0) return std::nullopt;
  return Shape{form, tensor_unit(form, chip), FragmentLayout::of(form, Fragment::a),
               FragmentLayout::of(form, Fragment::b), FragmentLayout::of(form, Fragment::accumulator)};
}

/// Puts the most instructions that make a matrix in the first one's place, and gives their number.
std::size_t join_from(std::span<Step> steps, const std::vector<int>& readers, Chip chip) {
  const std::string& spelling = steps[0].instruction->decoded->text;
  const auto follows = [&](std::size_t i) {
    return i < most_instructions && starts_mma(steps.subspan(2 * i)) &&
           steps[2 * i].instruction->decoded->text == spelling;
  };
  const std::optional<Shape> shape = follows(1) ? shape_of(steps[0], chip) : std::nullopt;
  if (!shape) return 1;
  Chains chains(*shape, readers);
  std::size_t count = 1;
  std::optional<Step> joined;
  for (std::size_t i = 0; follows(i) && chains.add(steps[2 * i + 1]); ++i) {
    if (std::optional<Step> step = i == 0 ? std::nullopt : chains.as_one_step()) {
      joined = std::move(step);
      count = i + 1;
    }
  }
  if (!joined) return 1;
  joined->instruction = steps[1].instruction;
  steps[1] = std::move(*joined);
  return count;
}

}  // namespace

void join_products(Routine& routine, Chip chip) {
  std::vector<Step>& steps = routine.steps;
  std::vector<int> readers(routine.slots.size());
  for (const Step& step : steps) {
    for (const Slot slot : step.reads) ++readers[slot];
  }
  std::vector<bool> joined(steps.size());
  for (const StepRange& range : basic_blocks(steps)) {
    for (std::size_t i = range.first; i < range.end; ++i) {
      const std::span<Step> rest = std::span(steps).subspan(i, range.end - i);
      if (!starts_mma(rest)) continue;
      const std::size_t end = i + 2 * join_from(rest, readers, chip);
      for (i += 2; i < end; ++i) joined[i] = true;
      --i;
    }
  }
  remove_steps(steps, joined);
}

}  // namespace ptxact::executor::tensor
