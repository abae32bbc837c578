// The only list of operations. `Op`, the words that name operations and the model's dispatch all come from it.
#pragma once

// X(name, its lane function on floating-point sources, its lane function on other sources).
// A rule that would need `no_lane` fails the build.
// clang-format off
#define PTXACT_OPERATIONS(X)                               \
  X(add,      arithmetic_lane,    integer_sum)             \
  X(sub,      arithmetic_lane,    integer_sum)             \
  X(mul,      arithmetic_lane,    integer_product)         \
  X(fma,      arithmetic_lane,    no_lane)                 \
  X(neg,      sign_lane,          integer_sign)            \
  X(abs,      sign_lane,          integer_sign)            \
  X(min,      extremum_lane,      integer_extremum)        \
  X(max,      extremum_lane,      integer_extremum)        \
  X(set,      comparison_lane,    comparison_lane)         \
  X(cvt,      conversion_lane,    conversion_lane)         \
  X(ex2,      approximation_lane, no_lane)                 \
  X(tanh,     approximation_lane, no_lane)                 \
  X(dp4a,     no_lane,            dot_product)             \
  X(dp2a,     no_lane,            dot_product)             \
  X(prmt,     no_lane,            permute_bytes)           \
  X(lop3,     no_lane,            three_input_logic)       \
  X(shf,      no_lane,            funnel_shift)            \
  X(div,      quotient_lane,      integer_quotient)        \
  X(rcp,      quotient_lane,      no_lane)                 \
  X(sqrt,     root_lane,          no_lane)                 \
  X(rsqrt,    approximation_lane, no_lane)                 \
  X(lg2,      approximation_lane, no_lane)                 \
  X(sin,      approximation_lane, no_lane)                 \
  X(cos,      approximation_lane, no_lane)                 \
  X(copysign, copy_sign,          no_lane)                 \
  X(testp,    class_lane,         no_lane)                 \
  X(setp,     comparison_lane,    comparison_lane)         \
  X(selp,     selection_lane,     selection_lane)          \
  X(slct,     selection_lane,     selection_lane)          \
  X(rem,      no_lane,            integer_quotient)        \
  X(mad,      no_lane,            integer_product)         \
  X(mul24,    no_lane,            integer_product)         \
  X(mad24,    no_lane,            integer_product)         \
  X(sad,      no_lane,            sum_of_difference)       \
  X(bit_and,  no_lane,            logic_lane)              \
  X(bit_or,   no_lane,            logic_lane)              \
  X(bit_xor,  no_lane,            logic_lane)              \
  X(bit_not,  no_lane,            logic_lane)              \
  X(cnot,     no_lane,            logic_lane)              \
  X(shl,      no_lane,            shift_lane)              \
  X(shr,      no_lane,            shift_lane)              \
  X(popc,     no_lane,            population_count)        \
  X(clz,      no_lane,            count_leading_zeros)     \
  X(brev,     no_lane,            reverse_bits)            \
  X(bfind,    no_lane,            find_bit)                \
  X(bfe,      no_lane,            extract_field)           \
  X(bfi,      no_lane,            insert_field)            \
  X(szext,    no_lane,            extend_field)            \
  X(bmsk,     no_lane,            field_mask)              \
  X(fns,      no_lane,            find_nth_set)            \
  X(cvt_pack, no_lane,            pack_integers)           \
  X(vadd,     no_lane,            video_lane)              \
  X(vsub,     no_lane,            video_lane)              \
  X(vavrg,    no_lane,            video_lane)              \
  X(vabsdiff, no_lane,            video_lane)              \
  X(vmin,     no_lane,            video_lane)              \
  X(vmax,     no_lane,            video_lane)              \
  X(vset,     no_lane,            video_lane)              \
  X(clmad,    no_lane,            carryless_product)
// clang-format on
