// What ptxas 13.4 takes and the catalogue lacks, so that legal PTX is never called illegal.
#include "left_out.hpp"

#include <algorithm>
#include <array>
#include <ptxact/catalogue.hpp>
#include <string>

namespace ptxact {
namespace {

struct LeftOut {
  const char* syntax;
  std::string_view reason;
};

constexpr std::string_view carry = "it uses the carry flag, which only a running kernel has (`ptxact emulate`)";
constexpr std::string_view two_results = "it has two results";
constexpr std::string_view scalar_video = "the scalar video instructions are left out";

constexpr LeftOut arithmetic[] = {
    {"add|sub cc u32|s32|u64|s64", carry},
    {"addc|subc [cc] u32|s32|u64|s64", carry},
    {"mad lo|hi cc u32|s32|u64|s64", carry},
    {"madc lo|hi [cc] u32|s32|u64|s64", carry},
    {"setp eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan [ftz] f16x2", two_results},
    {"setp eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan bf16x2", two_results},
    {"lop3 and|or b32", two_results},
    {"fma rz|rm|rp bf16|bf16x2", "the ISA does not define it, and ptxas computes it as if it were f16"},
    {"cvt rn satfinite [relu] [scaled::n2::ue8m0] s2f6x2 f32|bf16x2",
     "the ISA can be read to saturate s2f6 at -2 or at -1.984375, and no recording shows which"},
    {"vset2|vset4 u32|s32 u32 lo|ls|hi|hs [add]", "the ISA spells these comparisons lt, le, gt and ge"},
    {"vadd|vsub|vabsdiff|vmin|vmax u32|s32 u32|s32 u32|s32 [sat] [add|min|max]", scalar_video},
    {"vshl|vshr u32|s32 u32|s32 u32 [sat] clamp|wrap [add|min|max]", scalar_video},
    {"vmad u32|s32 u32|s32 u32|s32 [po] [sat] [shr7|shr15]", scalar_video},
    {"vset u32|s32 u32|s32 eq|ne|lt|le|gt|ge [add|min|max]", scalar_video},
};
constexpr auto arithmetic_grammar = detail::parse_rules(arithmetic);

// clang-format off
constexpr std::string_view other_opcodes[] = {
    "activemask", "alloca", "applypriority", "atom", "bar", "barrier", "bra", "brkpt", "brx", "call",
    "clusterlaunchcontrol", "cp", "createpolicy", "cvta", "discard", "elect", "exit", "fence", "getctarank",
    "griddepcontrol", "isspacep", "istypep", "ld", "ldmatrix", "ldu", "mapa", "match", "mbarrier", "membar", "mov",
    "movmatrix", "multimem", "nanosleep", "pmevent", "prefetch", "prefetchu", "red", "redux", "ret", "setmaxnreg",
    "shfl", "st", "stackrestore", "stacksave", "stmatrix", "suld", "suq", "sured", "sust", "tensormap", "tex", "tld4",
    "trap", "txq", "vote", "wmma"};
// clang-format on

bool is_left_out_of(const detail::ParsedRule& rule, std::string_view spelling) {
  return detail::match(arithmetic_grammar, rule, detail::split_spelling(spelling.data(), spelling.size())) >= 0;
}

/// `set` and `setp` may combine their result with a predicate.
bool is_combined_comparison(std::string_view spelling) {
  return spelling.starts_with("set") &&
         std::ranges::any_of(std::array{".and.", ".or.", ".xor."}, [&](std::string_view word) {
           const std::size_t place = spelling.find(word);
           if (place == std::string_view::npos) return false;
           const std::string plain = std::string(spelling).erase(place, word.size() - 1);
           return find_form_id(plain.data(), plain.size()) >= 0 ||
                  std::ranges::any_of(arithmetic_grammar.rules,
                                      [&](const auto& rule) { return is_left_out_of(rule, plain); });
         });
}

/// Whether it would be a form with `.satfinite`.
bool overflows_e4m3(std::string_view spelling) {
  const std::string saturating = std::string(spelling) + ".satfinite";
  const int id = find_form_id(saturating.data(), saturating.size());
  return id >= 0 && form_with_id(id).family == Family::fp8;
}

}  // namespace

std::optional<std::string_view> reason_left_out(std::string_view spelling) {
  for (std::size_t i = 0; i < std::size(arithmetic); ++i) {
    if (is_left_out_of(arithmetic_grammar.rules[i], spelling)) return arithmetic[i].reason;
  }
  if (overflows_e4m3(spelling))
    return "without .satfinite, the ISA does not say where an e4m3 result becomes NaN, nor which NaN";
  if (is_combined_comparison(spelling))
    return "it is a comparison and then a logical operation, each of which is a form";
  return std::nullopt;
}

bool is_other_opcode(std::string_view opcode) {
  return std::ranges::find(other_opcodes, opcode) != std::end(other_opcodes);
}

}  // namespace ptxact
