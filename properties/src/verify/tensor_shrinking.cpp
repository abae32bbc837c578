#include <algorithm>

#include "tensor.hpp"

namespace ptxact::properties {
namespace {

/// The case with these products alone.
DotOperands keeping(const TensorForm& form, const DotOperands& operands, const std::vector<int>& products) {
  DotOperands kept = operands;
  kept.a = kept.b = {};
  for (const int product : products) {
    const int k = partner_in_b(form, operands.metadata, product);
    kept.a.set(form.a, product, operands.a.get(form.a, product));
    kept.b.set(form.b, k, operands.b.get(form.b, k));
  }
  return kept;
}

/// Smaller sets of products, the smallest first. Products that cancel can only go together.
std::vector<std::vector<int>> fewer_than(const std::vector<int>& products) {
  std::vector<std::vector<int>> sets = {{}};
  const auto without = [&](std::size_t first, std::size_t second) {
    std::vector<int> rest = products;
    std::erase_if(rest, [&](int product) { return product == products[first] || product == products[second]; });
    return rest;
  };
  for (std::size_t i = 0; i < products.size(); ++i) {
    for (std::size_t j = i; j < products.size(); ++j) {
      sets.push_back(i == j ? std::vector{products[i]} : std::vector{products[i], products[j]});
      sets.push_back(without(i, j));
    }
  }
  std::ranges::stable_sort(sets, {}, &std::vector<int>::size);
  std::erase_if(sets, [&](const std::vector<int>& set) { return set.size() >= products.size(); });
  return sets;
}

class Shrinker {
 public:
  Shrinker(const TensorForm& form, const DotOperands& operands, const std::function<bool(const DotOperands&)>& fails)
      : form_(form), best_(operands), fails_(fails) {}

  DotOperands run() {
    offer(keeping(form_, best_, products_in(form_, best_)));
    // A product whose factor is simpler may no longer be needed, so the two take turns until neither gains.
    for (bool gained = true; gained;) {
      const DotOperands before = best_;
      drop_products();
      drop_bits();
      gained = best_ != before;
    }
    return best_;
  }

 private:
  bool offer(const DotOperands& candidate) {
    if (candidate == best_ || !fails_(candidate)) return false;
    best_ = candidate;
    return true;
  }

  void drop_products() {
    // One at a time first, which is cheap and leaves few for the search that follows.
    for (const int product : products_in(form_, best_)) {
      std::vector<int> rest = products_in(form_, best_);
      std::erase(rest, product);
      offer(keeping(form_, best_, rest));
    }
    const auto offers = [this](const std::vector<int>& set) { return offer(keeping(form_, best_, set)); };
    while (std::ranges::any_of(fewer_than(products_in(form_, best_)), offers)) {
    }
  }

  /// Clears as many low bits of a value as will go. `put(candidate, bits)` stores it.
  template <class Put>
  void drop_low_bits(Type type, std::uint64_t bits, const Put& put) {
    for (int count = is_float(type) ? format_of(type).fraction_bits : lane_bits(type) - 1; count > 0; --count) {
      DotOperands candidate = best_;
      put(candidate, bits & ~low_bits(count));
      if (candidate == best_ || offer(candidate)) return;
    }
  }

  void drop_bits() {
    DotOperands without_c = best_;
    without_c.c = 0;
    offer(without_c);
    drop_low_bits(form_.accumulator, best_.c, [](DotOperands& operands, std::uint64_t bits) { operands.c = bits; });
    for (const int product : products_in(form_, best_)) {
      const int k = partner_in_b(form_, best_.metadata, product);
      drop_low_bits(form_.a, best_.a.get(form_.a, product),
                    [&](DotOperands& operands, std::uint64_t bits) { operands.a.set(form_.a, product, bits); });
      drop_low_bits(form_.b, best_.b.get(form_.b, k),
                    [&](DotOperands& operands, std::uint64_t bits) { operands.b.set(form_.b, k, bits); });
    }
  }

  const TensorForm& form_;
  DotOperands best_;
  const std::function<bool(const DotOperands&)>& fails_;
};

}  // namespace

std::vector<int> products_in(const TensorForm& form, const DotOperands& operands) {
  std::vector<int> products;
  for (int i = 0; i < form.products(); ++i) {
    if ((operands.a.get(form.a, i) | operands.b.get(form.b, partner_in_b(form, operands.metadata, i))) != 0)
      products.push_back(i);
  }
  return products;
}

DotOperands shrink(const TensorForm& form, const DotOperands& operands,
                   const std::function<bool(const DotOperands&)>& fails) {
  return Shrinker(form, operands, fails).run();
}

}  // namespace ptxact::properties
