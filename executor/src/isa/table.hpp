// The only list of instructions. `Mnemonic`, the decoder, the check of a module's legality and the dispatch all derive
// from it. A row gives:
//
// - The mnemonic.
// - The syntax: the name, then the words that must be there, in any order, where `a|b` is a choice. The first row that
//   fits is taken. A word in capitals says which modifiers become fields of `Opcode`: SPACE, ORDER (with the scope and
//   hints about eviction), CACHE, TYPE (with a vector's size) and COMBINE. Any others are the instruction's options.
// - The operands: `d` is a result, `D` one that may be left out, `s` a source, `u` both, `a` an address and `l` a place
//   to go to. After `*` come any number of sources and addresses.
// - Its `Traits`.
// - The lowest target and PTX version. A form of the catalogue, or a line of `later_modifiers`, may raise them.
// - The function that lowers it.
#pragma once

#include <string_view>

// clang-format off
#define PTXACT_CORE_INSTRUCTIONS(ROW) \
  /* Arithmetic */ \
  ROW(add_cc, "add cc", "dss", plain, "", lower_carrying) \
  ROW(sub_cc, "sub cc", "dss", plain, "", lower_carrying) \
  ROW(mad_cc, "mad cc", "dsss", plain, "", lower_carrying) \
  ROW(addc, "addc", "dss", plain, "", lower_carrying) \
  ROW(subc, "subc", "dss", plain, "", lower_carrying) \
  ROW(madc, "madc", "dsss", plain, "", lower_carrying) \
  ROW(add, "add", "dss", pure, "", lower_arithmetic) \
  ROW(sub, "sub", "dss", pure, "", lower_arithmetic) \
  ROW(mul, "mul", "dss", pure, "", lower_arithmetic) \
  ROW(mad, "mad", "dsss", pure, "", lower_arithmetic) \
  ROW(fma, "fma", "dsss", pure, "", lower_arithmetic) \
  ROW(mul24, "mul24", "dss", pure, "", lower_arithmetic) \
  ROW(mad24, "mad24", "dsss", pure, "", lower_arithmetic) \
  ROW(clmad, "clmad", "dsss", pure, "sm_80 9.3", lower_arithmetic) \
  ROW(sad, "sad", "dsss", pure, "", lower_arithmetic) \
  ROW(div, "div", "dss", pure, "", lower_arithmetic) \
  ROW(rem, "rem", "dss", pure, "", lower_arithmetic) \
  ROW(abs, "abs", "ds", pure, "", lower_arithmetic) \
  ROW(neg, "neg", "ds", pure, "", lower_arithmetic) \
  ROW(copysign, "copysign", "dss", pure, "", lower_arithmetic) \
  ROW(min, "min", "dss*", pure, "", lower_extreme) \
  ROW(max, "max", "dss*", pure, "", lower_extreme) \
  ROW(dp2a, "dp2a", "dsss", pure, "sm_61 5.0", lower_arithmetic) \
  ROW(dp4a, "dp4a", "dsss", pure, "sm_61 5.0", lower_arithmetic) \
  ROW(rcp, "rcp", "ds", pure, "", lower_arithmetic) \
  ROW(sqrt, "sqrt", "ds", pure, "", lower_arithmetic) \
  ROW(rsqrt, "rsqrt", "ds", pure, "", lower_arithmetic) \
  ROW(sin, "sin", "ds", pure, "", lower_arithmetic) \
  ROW(cos, "cos", "ds", pure, "", lower_arithmetic) \
  ROW(lg2, "lg2", "ds", pure, "", lower_arithmetic) \
  ROW(ex2, "ex2", "ds", pure, "", lower_arithmetic) \
  ROW(tanh, "tanh", "ds", pure, "sm_75 7.0", lower_arithmetic) \
  ROW(cvt, "cvt", "ds*", pure, "", lower_arithmetic) \
  /* Bits and comparisons */ \
  ROW(bit_and, "and", "dss", pure, "", lower_arithmetic) \
  ROW(bit_or, "or", "dss", pure, "", lower_arithmetic) \
  ROW(bit_xor, "xor", "dss", pure, "", lower_arithmetic) \
  ROW(bit_not, "not", "ds", pure, "", lower_arithmetic) \
  ROW(cnot, "cnot", "ds", pure, "", lower_arithmetic) \
  ROW(lop3, "lop3", "dssss*", pure, "", lower_lop3) \
  ROW(shl, "shl", "dss", pure, "", lower_arithmetic) \
  ROW(shr, "shr", "dss", pure, "", lower_arithmetic) \
  ROW(shf, "shf", "dsss", pure, "", lower_arithmetic) \
  ROW(prmt, "prmt", "dsss", pure, "", lower_arithmetic) \
  ROW(popc, "popc", "ds", pure, "", lower_arithmetic) \
  ROW(clz, "clz", "ds", pure, "", lower_arithmetic) \
  ROW(bfind, "bfind", "ds", pure, "", lower_arithmetic) \
  ROW(fns, "fns", "dsss", pure, "6.0", lower_arithmetic) \
  ROW(brev, "brev", "ds", pure, "", lower_arithmetic) \
  ROW(bfe, "bfe", "dsss", pure, "", lower_arithmetic) \
  ROW(bfi, "bfi", "dssss", pure, "", lower_arithmetic) \
  ROW(bmsk, "bmsk", "dss", pure, "sm_70 7.6", lower_arithmetic) \
  ROW(szext, "szext", "dss", pure, "sm_70 7.6", lower_arithmetic) \
  ROW(set, "set", "dss*", pure, "", lower_set) \
  ROW(setp, "setp", "dss*", pure, "", lower_setp) \
  ROW(testp, "testp", "ds", pure, "", lower_arithmetic) \
  ROW(selp, "selp", "dsss", pure, "", lower_arithmetic) \
  ROW(slct, "slct", "dsss", pure, "", lower_arithmetic) \
  /* Video */ \
  ROW(vadd, "vadd", "dss*", plain, "", lower_scalar_video) \
  ROW(vsub, "vsub", "dss*", plain, "", lower_scalar_video) \
  ROW(vabsdiff, "vabsdiff", "dss*", plain, "", lower_scalar_video) \
  ROW(vmin, "vmin", "dss*", plain, "", lower_scalar_video) \
  ROW(vmax, "vmax", "dss*", plain, "", lower_scalar_video) \
  ROW(vshl, "vshl", "dss*", plain, "", lower_scalar_video) \
  ROW(vshr, "vshr", "dss*", plain, "", lower_scalar_video) \
  ROW(vset, "vset", "dss*", plain, "", lower_scalar_video) \
  ROW(vmad, "vmad", "dsss", plain, "", lower_arithmetic) \
  ROW(video2, "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vset2", "dsss", plain, "", lower_simd_video) \
  ROW(video4, "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4|vset4", "dsss", plain, "", lower_simd_video) \
  /* Moves and addresses */ \
  ROW(mov, "mov TYPE", "ds", pure, "", lower_mov) \
  ROW(cvta, "cvta SPACE", "ds", pure, "", lower_cvta) \
  ROW(isspacep, "isspacep SPACE", "ds", pure, "", lower_isspacep) \
  ROW(mapa, "mapa SPACE", "dss", plain, "sm_90 7.8", lower_mapa) \
  ROW(getctarank, "getctarank SPACE", "ds", plain, "sm_90 7.8", lower_getctarank) \
  /* Memory */ \
  ROW(ld, "ld|ldu SPACE ORDER CACHE TYPE", "da*", plain, "", lower_load) \
  ROW(st_async, "st async SPACE ORDER CACHE TYPE", "as*", async_store, "sm_90 8.1", lower_async_store) \
  ROW(st_bulk, "st bulk SPACE ORDER", "ass", plain, "sm_100 8.6", lower_bulk_store) \
  ROW(st, "st SPACE ORDER CACHE TYPE", "as*", plain, "", lower_store) \
  ROW(atom, "atom SPACE ORDER COMBINE TYPE", "das*", atomic, "", lower_atomic) \
  ROW(red_async, "red async SPACE ORDER COMBINE TYPE", "as*", atomic, "sm_90 8.1", lower_async_store) \
  ROW(red, "red SPACE ORDER COMBINE TYPE", "as*", atomic, "", lower_atomic) \
  ROW(fence_proxy, "fence|membar proxy SPACE ORDER", "*", plain, "sm_60 7.5", lower_hint) \
  ROW(fence_mbarrier_init, "fence mbarrier_init ORDER", "", plain, "sm_90 8.0", lower_hint) \
  ROW(fence, "fence ORDER", "", plain, "sm_70 6.0", lower_fence) \
  ROW(membar, "membar ORDER", "", plain, "", lower_fence) \
  ROW(prefetch, "prefetch|prefetchu SPACE", "a", plain, "", lower_hint) \
  ROW(applypriority, "applypriority SPACE", "as", plain, "sm_80 7.4", lower_hint) \
  ROW(discard, "discard SPACE", "as", plain, "sm_80 7.4", lower_hint) \
  ROW(createpolicy, "createpolicy", "d*", plain, "sm_80 7.4", lower_createpolicy) \
  /* Control */ \
  ROW(bra, "bra", "l", plain, "", lower_branch) \
  ROW(brx, "brx idx", "sl", plain, "6.0", lower_indexed_branch) \
  ROW(call, "call", "Dl*", plain, "", lower_call) \
  ROW(ret, "ret", "", plain, "", lower_return) \
  ROW(exit, "exit", "", plain, "", lower_exit) \
  ROW(trap, "trap|brkpt", "", plain, "", lower_trap) \
  ROW(unproven, "<unproven>", "s", plain, "", lower_unproven) /* The rewrites' own: no PTX can spell it. */ \
  ROW(stack_alloca, "alloca", "ds*", plain, "sm_52 7.3", lower_stack) \
  ROW(stacksave, "stacksave", "d", plain, "sm_52 7.3", lower_stack) \
  ROW(stackrestore, "stackrestore", "s", plain, "sm_52 7.3", lower_stack) \
  ROW(nanosleep, "nanosleep", "s", plain, "sm_70 6.2", lower_nanosleep) \
  ROW(pmevent, "pmevent", "s", plain, "", lower_hint) \
  ROW(griddepcontrol, "griddepcontrol", "", plain, "sm_90 7.8", lower_hint) \
  ROW(setmaxnreg, "setmaxnreg", "s", plain, "sm_90f 8.0", lower_hint) \
  /* Within a warp */ \
  ROW(shfl_up, "shfl up", "dsss*", plain, "", lower_shuffle) \
  ROW(shfl_down, "shfl down", "dsss*", plain, "", lower_shuffle) \
  ROW(shfl_bfly, "shfl bfly", "dsss*", plain, "", lower_shuffle) \
  ROW(shfl_idx, "shfl idx", "dsss*", plain, "", lower_shuffle) \
  ROW(vote, "vote", "ds*", plain, "", lower_vote) \
  ROW(match, "match", "dss", plain, "sm_70 6.0", lower_match) \
  ROW(redux, "redux", "dss", plain, "sm_80 7.0", lower_redux) \
  ROW(elect, "elect", "ds", plain, "sm_90 8.0", lower_elect) \
  ROW(activemask, "activemask", "d", plain, "6.2", lower_activemask) \
  ROW(bar_warp, "bar warp", "s", plain, "6.0", lower_warp_barrier) \
  /* Barriers */ \
  ROW(cluster_arrive, "barrier cluster arrive ORDER", "", plain, "sm_90 7.8", lower_cluster_barrier) \
  ROW(cluster_wait, "barrier cluster wait ORDER", "", plain, "sm_90 7.8", lower_cluster_barrier) \
  ROW(bar_red, "bar|barrier red", "dss*", plain, "", lower_barrier) \
  ROW(bar_arrive, "bar|barrier arrive", "s*", plain, "", lower_barrier) \
  ROW(bar_sync, "bar|barrier sync", "s*", plain, "", lower_barrier) \
  ROW(mbarrier_init, "mbarrier init b64 SPACE", "as", plain, "sm_80 7.0", lower_mbarrier_change) \
  ROW(mbarrier_inval, "mbarrier inval b64 SPACE", "a", plain, "sm_80 7.0", lower_mbarrier_change) \
  ROW(mbarrier_arrive, "mbarrier arrive b64 SPACE ORDER", "Da*", plain, "sm_80 7.0", lower_mbarrier_arrival) \
  ROW(mbarrier_drop, "mbarrier arrive_drop b64 SPACE ORDER", "Da*", plain, "sm_80 7.0", lower_mbarrier_arrival) \
  ROW(mbarrier_expect, "mbarrier expect_tx b64 SPACE ORDER", "as", plain, "sm_90 8.0", lower_mbarrier_change) \
  ROW(mbarrier_complete, "mbarrier complete_tx b64 SPACE ORDER", "as", plain, "sm_90 8.0", lower_mbarrier_change) \
  ROW(mbarrier_test_wait, "mbarrier test_wait b64 SPACE ORDER", "das", plain, "sm_80 7.0", lower_mbarrier_wait) \
  ROW(mbarrier_try_wait, "mbarrier try_wait b64 SPACE ORDER", "das*", plain, "sm_90 7.8", lower_mbarrier_wait) \
  ROW(mbarrier_pending, "mbarrier pending_count b64", "ds", plain, "sm_80 7.0", lower_pending_count) \
  /* Groups of asynchronous work */ \
  ROW(bulk_commit, "cp async bulk commit_group", "", commits(Queue::bulk_copies), "sm_90 8.0", lower_group) \
  ROW(bulk_wait, "cp async bulk wait_group", "s", waits(Queue::bulk_copies), "sm_90 8.0", lower_group) \
  ROW(cp_commit, "cp async commit_group", "", commits(Queue::copies), "sm_80 7.0", lower_group) \
  ROW(cp_wait, "cp async wait_group", "s", waits(Queue::copies), "sm_80 7.0", lower_group) \
  ROW(cp_wait_all, "cp async wait_all", "", drains(Queue::copies), "sm_80 7.0", lower_group) \
  ROW(wgmma_commit, "wgmma commit_group sync aligned", "", commits(Queue::products), "sm_90a 8.0", lower_group) \
  ROW(wgmma_wait, "wgmma wait_group sync aligned", "s", waits(Queue::products), "sm_90a 8.0", lower_group) \
  ROW(wgmma_fence, "wgmma fence sync aligned", "", plain, "sm_90a 8.0", lower_hint) \
  ROW(tcgen05_wait, "tcgen05 wait::ld|wait::st sync aligned", "", plain, "sm_100f 8.6", lower_hint) \
  ROW(tcgen05_fence, "tcgen05 fence::before_thread_sync|fence::after_thread_sync", "", plain, "sm_100f 8.6", lower_hint) \
  ROW(bulk_prefetch, "cp async bulk prefetch SPACE", "a*", plain, "sm_90 8.0", lower_hint) \
  /* Not emulated */ \
  ROW(texture_read, "tex|tld4|txq|suld|suq|istypep", "d*", plain, "", refuse_textures) \
  ROW(texture_write, "sust|sured", "a*", plain, "", refuse_textures) \
  ROW(multimem, "multimem SPACE ORDER", "Da*", plain, "sm_90 8.1", refuse_multimem)

// These are lowered in the folder `tensor`.
#define PTXACT_TENSOR_INSTRUCTIONS(ROW) \
  ROW(mma, "mma", "dsss*", plain, "sm_70 6.4", lower_mma) \
  ROW(wmma_load, "wmma load SPACE", "da*", plain, "sm_70 6.0", lower_wmma_load) \
  ROW(wmma_store, "wmma store SPACE", "as*", plain, "sm_70 6.0", lower_wmma_store) \
  ROW(wmma_mma, "wmma mma", "dsss", plain, "sm_70 6.0", lower_wmma_product) \
  ROW(wgmma, "wgmma mma_async", "usss*", joins(Queue::products), "sm_90a 8.0", lower_wgmma) \
  ROW(ldmatrix, "ldmatrix SPACE", "da", plain, "sm_75 6.5", lower_ldmatrix) \
  ROW(stmatrix, "stmatrix SPACE", "as", plain, "sm_90 7.8", lower_stmatrix) \
  ROW(movmatrix, "movmatrix", "ds", plain, "sm_75 7.8", lower_movmatrix) \
  ROW(tensor_reduce, "cp reduce async bulk tensor SPACE SPACE COMBINE", "aa*", joins(Queue::bulk_copies), "sm_90 8.0", lower_tensor_copy) \
  ROW(tensor_copy, "cp async bulk tensor SPACE SPACE", "aa*", joins(Queue::bulk_copies), "sm_90 8.0", lower_tensor_copy) \
  ROW(bulk_reduce, "cp reduce async bulk SPACE SPACE COMBINE", "aas*", joins(Queue::bulk_copies), "sm_90 8.0", lower_bulk_copy) \
  ROW(bulk_copy, "cp async bulk SPACE SPACE", "aas*", joins(Queue::bulk_copies), "sm_90 8.0", lower_bulk_copy) \
  ROW(cp_arrive, "cp async mbarrier arrive b64 SPACE", "a", plain, "sm_80 7.0", lower_copy_arrival) \
  ROW(cp_async, "cp async SPACE SPACE", "aas*", joins(Queue::copies), "sm_80 7.0", lower_small_copy) \
  ROW(tensormap_replace, "tensormap replace SPACE", "as*", plain, "sm_90f 8.3", lower_map_replacement) \
  ROW(tensormap_publish, "tensormap cp_fenceproxy SPACE SPACE ORDER", "aas", plain, "sm_90 8.3", lower_map_publication) \
  ROW(try_cancel, "clusterlaunchcontrol try_cancel SPACE", "aa", plain, "sm_100 8.6", lower_cancel_request) \
  ROW(query_cancel, "clusterlaunchcontrol query_cancel", "ds", plain, "sm_100 8.6", lower_cancel_query) \
  ROW(tcgen05_alloc, "tcgen05 alloc sync aligned b32 SPACE", "as", plain, "sm_100f 8.6", lower_tcgen05_allocation) \
  ROW(tcgen05_dealloc, "tcgen05 dealloc sync aligned b32", "ss", plain, "sm_100f 8.6", lower_tcgen05_allocation) \
  ROW(tcgen05_relinquish, "tcgen05 relinquish_alloc_permit sync aligned", "", plain, "sm_100f 8.6", lower_tcgen05_relinquish) \
  ROW(tcgen05_ld_red, "tcgen05 ld red sync aligned", "dda*", plain, "sm_101f 8.8", lower_tcgen05_load) \
  ROW(tcgen05_ld, "tcgen05 ld sync aligned b32", "da*", plain, "sm_100f 8.6", lower_tcgen05_load) \
  ROW(tcgen05_st, "tcgen05 st sync aligned b32", "as*", plain, "sm_100f 8.6", lower_tcgen05_store) \
  ROW(tcgen05_cp, "tcgen05 cp", "as", joins(Queue::bulk_copies), "sm_100f 8.6", lower_tcgen05_copy) \
  ROW(tcgen05_shift, "tcgen05 shift down", "a", plain, "sm_100f 8.6", lower_tcgen05_shift) \
  ROW(tcgen05_mma, "tcgen05 mma", "a*", joins(Queue::bulk_copies), "sm_100f 8.6", lower_tcgen05_mma) \
  ROW(tcgen05_commit, "tcgen05 commit mbarrier::arrive::one b64 SPACE", "a*", plain, "sm_100f 8.6", lower_tcgen05_commit)

#define PTXACT_INSTRUCTIONS(ROW) PTXACT_CORE_INSTRUCTIONS(ROW) PTXACT_TENSOR_INSTRUCTIONS(ROW)

namespace ptxact::executor {

/// The table has every instruction of this version of PTX. In a later one, what it lacks is refused and not illegal.
inline constexpr int newest_known_version = 90;

/// Words that came after their instructions. The name `*` is any. The target `sm_90f` is sm_90a and all later ones with
/// a suffix.
struct LaterModifier {
  std::string_view syntax;
  std::string_view needs;
};

inline constexpr LaterModifier later_modifiers[] = {
    {"* weak|relaxed|acquire|release|acq_rel", "sm_70 6.0"},
    {"atom|red cta|gpu|sys", "sm_60 5.0"},
    {"* cluster|shared::cluster", "sm_90 7.8"},
    {"* shared::cta", "7.8"},
    {"* param::entry|param::func", "8.3"},
    {"cvta|isspacep param", "sm_70 7.7"},
    {"* mmio", "sm_70 8.2"},
    {"ld|st L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate", "sm_70 7.4"},
    {"* L2::64B|L2::128B", "sm_75 7.4"},
    {"* L2::256B|L2::cache_hint", "sm_80 7.4"},
    {"ld|st v8 b32|u32|s32|f32", "sm_100 8.8"},
    {"ld|st v4 b64|u64|s64|f64", "sm_100 8.8"},
    {"ld|st|mov b128", "sm_70 8.3"},
    {"st|red async global", "sm_100 8.7"},
    {"atom b128", "sm_90 8.3"},
    {"atom|red f64", "sm_60 5.0"},
    {"atom|red f16x2", "sm_60 6.2"},
    {"atom|red f16|b16", "sm_70 6.3"},
    {"atom|red bf16|bf16x2", "sm_90 7.8"},
    {"atom|red v2|v4|v8", "sm_90 8.1"},
    {"fence proxy", "sm_70"},
    {"fence proxy async", "sm_90 8.0"},
    {"fence proxy tensormap::generic", "sm_90 8.3"},
    {"prefetch tensormap", "sm_90 8.0"},
    {"bar|barrier cta", "7.8"},
    {"barrier|mbarrier relaxed|acquire|release", "8.0"},
    {"mbarrier parity", "7.1"},
    {"mbarrier expect_tx", "sm_90 8.0"},
    {"mbarrier arrive|arrive_drop|test_wait|try_wait relaxed", "sm_90 8.6"},
    {"redux f32", "sm_100f 8.6"},
    {"* bf16|bf16x2|tf32", "7.0"},
    {"add|sub|mul|set|setp|ex2|tanh bf16|bf16x2", "sm_90 7.8"},
    {"ex2 f16|f16x2", "sm_75 7.0"},
    {"min|max NaN|f16|f16x2", "7.0"},
    {"min|max xorsign", "7.2"},
    {"add|min|max u16x2|s16x2|relu", "8.0"},
    {"fma oob", "8.1"},
    {"lop3 and|or", "sm_70 8.2"},
    {"* f32x2", "8.6"},
    {"add|sub|fma f32 f16|bf16", "8.6"},
    {"cvt pack", "sm_72 6.5"},
    {"cvt pack u4|s4|u2|s2", "sm_75"},
    {"cvt satfinite f32 f16|bf16|f16x2|bf16x2|tf32", "sm_70 8.1"},
    {"cvt f16x2|relu", "7.0"},
    {"cvt e4m3x2|e5m2x2", "7.8"},
    {"cvt e2m1x2|e2m3x2|e3m2x2|ue8m0x2", "8.6"},
    {"cvt rs", "8.7"},
    {"mma m16n8k8", "sm_75 6.5"},
    {"mma sp", "sm_80 7.1"},
    {"mma sp::ordered_metadata", "sm_80 8.5"},
    {"wmma aligned", "6.3"},
    {"wmma s8|u8", "sm_72 6.3"},
    {"wmma s4|u4|b1", "sm_75 6.3"},
    {"wmma f64|bf16|tf32", "sm_80 7.0"},
    {"wgmma sp", "8.2"},
    {"ldmatrix|stmatrix m8n16|m16n16|m16n8", "sm_100f 8.6"},
    {"cp tile::gather4|tile::scatter4", "sm_100 8.6"},
    {"cp cta_group::1|cta_group::2", "sm_100f 8.6"},
    {"cp cp_mask", "sm_100 8.6"},
    {"cp ignore_oob", "9.2"},
};
// clang-format on

}  // namespace ptxact::executor
