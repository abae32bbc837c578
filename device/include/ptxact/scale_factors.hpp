// The scale-factor types of a GEMM mainloop. Each trait's `type` is the mainloop's nested type of that
// name, or `void` if there is none that may be named from outside. They see through references and `const`.
#pragma once

#include <type_traits>

namespace ptxact {
namespace detail {

// Overloads, since in a partial specialisation clang 14 makes an inaccessible name a hard error.
template <class Mainloop>
std::type_identity<typename Mainloop::ElementSF> element_sf_of(int);
template <class>
std::type_identity<void> element_sf_of(long);

template <class Mainloop>
std::type_identity<typename Mainloop::LayoutSFA> layout_sfa_of(int);
template <class>
std::type_identity<void> layout_sfa_of(long);

template <class Mainloop>
std::type_identity<typename Mainloop::LayoutSFB> layout_sfb_of(int);
template <class>
std::type_identity<void> layout_sfb_of(long);

}  // namespace detail

template <class Mainloop>
struct ElementSFType : decltype(detail::element_sf_of<std::remove_cvref_t<Mainloop>>(0)) {};
template <class Mainloop>
struct LayoutSFAType : decltype(detail::layout_sfa_of<std::remove_cvref_t<Mainloop>>(0)) {};
template <class Mainloop>
struct LayoutSFBType : decltype(detail::layout_sfb_of<std::remove_cvref_t<Mainloop>>(0)) {};

template <class Mainloop>
using ElementSFType_t = typename ElementSFType<Mainloop>::type;
template <class Mainloop>
using LayoutSFAType_t = typename LayoutSFAType<Mainloop>::type;
template <class Mainloop>
using LayoutSFBType_t = typename LayoutSFBType<Mainloop>::type;

template <class Mainloop>
concept block_scaled_mainloop =
    !std::is_void_v<ElementSFType_t<Mainloop>> && !std::is_void_v<LayoutSFAType_t<Mainloop>> &&
    !std::is_void_v<LayoutSFBType_t<Mainloop>>;

}  // namespace ptxact
