// Checked by compiling, under g++, clang++ and nvcc.
#include <ptxact/scale_factors.hpp>
#include <type_traits>

namespace scale_factor_checks {

struct Element {};
struct LayoutA {};
struct LayoutB {};

template <class Mainloop, class E, class A, class B>
constexpr bool gives =
    std::is_same_v<typename ptxact::ElementSFType<Mainloop>::type, E> &&
    std::is_same_v<typename ptxact::LayoutSFAType<Mainloop>::type, A> &&
    std::is_same_v<typename ptxact::LayoutSFBType<Mainloop>::type, B> &&
    std::is_same_v<ptxact::ElementSFType_t<Mainloop>, E> && std::is_same_v<ptxact::LayoutSFAType_t<Mainloop>, A> &&
    std::is_same_v<ptxact::LayoutSFBType_t<Mainloop>, B>;

template <class Mainloop>
constexpr bool has_none = gives<Mainloop, void, void, void> && !ptxact::block_scaled_mainloop<Mainloop>;
template <class Mainloop>
constexpr bool has_all = gives<Mainloop, Element, LayoutA, LayoutB> && ptxact::block_scaled_mainloop<Mainloop>;
template <class Mainloop, class E, class A, class B>
constexpr bool has_only = gives<Mainloop, E, A, B> && !ptxact::block_scaled_mainloop<Mainloop>;

struct WithElement {
  using ElementSF = Element;
};
struct WithA {
  using LayoutSFA = LayoutA;
};
struct WithB {
  using LayoutSFB = LayoutB;
};
template <class... Bases>
struct Inherits : Bases... {};

struct Complete {
  using ElementSF = Element;
  using LayoutSFA = LayoutA;
  using LayoutSFB = LayoutB;
};

// The eight combinations.
static_assert(has_none<Inherits<>>);
static_assert(has_only<WithElement, Element, void, void>);
static_assert(has_only<WithA, void, LayoutA, void>);
static_assert(has_only<WithB, void, void, LayoutB>);
static_assert(has_only<Inherits<WithElement, WithA>, Element, LayoutA, void>);
static_assert(has_only<Inherits<WithElement, WithB>, Element, void, LayoutB>);
static_assert(has_only<Inherits<WithA, WithB>, void, LayoutA, LayoutB>);
static_assert(has_all<Complete>);

// Inherited, and hidden by a nearer name.
struct Overrides : Complete {
  using ElementSF = int;
};
static_assert(has_all<Inherits<Inherits<Complete>>> && has_all<Inherits<WithElement, WithA, WithB>>);
static_assert(gives<Overrides, int, LayoutA, LayoutB>);

// Out of reach.
class Private {
  using ElementSF = Element;
  using LayoutSFA = LayoutA;
  using LayoutSFB = LayoutB;
};
struct Protected {
 protected:
  using ElementSF = Element;
  using LayoutSFA = LayoutA;
  using LayoutSFB = LayoutB;
};
struct InheritsPrivately : private Complete {};
static_assert(has_none<Private> && has_none<Protected> && has_none<InheritsPrivately>);

// Ambiguous.
struct Rival {
  using ElementSF = int;
  using LayoutSFA = int;
  using LayoutSFB = int;
};
static_assert(has_none<Inherits<Complete, Rival>>);

// Members with those names that are not types.
struct DataMembers {
  int ElementSF;
  int LayoutSFA;
  int LayoutSFB;
};
struct OtherMembers {
  enum : char { ElementSF };
  static constexpr int LayoutSFA = 1;
  void LayoutSFB() {}
};
static_assert(has_none<DataMembers> && has_none<OtherMembers>);

// Qualifiers and references on the mainloop change nothing, and those on its types are kept.
struct Qualified {
  using ElementSF = const Element;
  using LayoutSFA = volatile LayoutA;
  using LayoutSFB = LayoutB&;
};
static_assert(has_all<const Complete> && has_all<volatile Complete> && has_all<const volatile Complete>);
static_assert(has_all<Complete&> && has_all<const Complete&> && has_all<Complete&&>);
static_assert(gives<Qualified, const Element, volatile LayoutA, LayoutB&>);

// A mainloop may say `void` itself.
struct Unscaled : WithA, WithB {
  using ElementSF = void;
};
static_assert(has_only<Unscaled, void, LayoutA, LayoutB>);

// Incomplete and non-class types.
struct Incomplete;
enum class Enumeration : char {};
static_assert(has_none<Incomplete> && has_none<Enumeration> && has_none<int> && has_none<void>);
static_assert(has_none<Complete*> && has_none<Complete[2]> && has_none<Complete()>);

}  // namespace scale_factor_checks
