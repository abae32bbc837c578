// The twin's text. The driver compiles it for the card, so no build needs to know the form.
#include <fmt/format.h>

#include <ptxact/gpu/tensor_twin.hpp>
#include <ptxact/tensor/layout.hpp>

namespace ptxact::gpu {
namespace {

struct Release {
  int cuda;
  const char* ptx;
};

/// The first release that has both the chip and the form.
Release release_for(const TensorForm& form, Chip chip) {
  if (form.op == TensorOp::mma && form.scale_count == 4 && form.scale == Type::ue8m0) return {1301, "9.1"};
  if (chip.sm == 88 || chip.sm == 110 || chip.sm > 121) return {1300, "9.0"};
  if (chip.sm == 103 || chip.sm == 121 || (form.op == TensorOp::tcgen05 && form.scale_count != 0)) return {1209, "8.8"};
  const bool late_fp8 = form.op == TensorOp::mma && is_float(form.a) && lane_bits(form.a) == 8 &&
                        (form.k == 16 || form.accumulator == Type::f16);
  return chip.sm >= 100 || late_fp8 ? Release{1208, "8.7"} : Release{1205, "8.5"};
}

/// A type's number in the instruction descriptor of `tcgen05.mma`.
unsigned descriptor_code(const TensorForm& form, Type type) {
  switch (type) {
    case Type::bf16:
    case Type::e5m2:
    case Type::s8:
    case Type::f32: return 1;
    case Type::tf32:
    case Type::s32: return 2;
    case Type::e2m3: return 3;
    case Type::e3m2: return 4;
    case Type::e2m1: return form.kind == TensorKind::mxf4 || form.kind == TensorKind::mxf4nvf4 ? 1 : 5;
    default: return 0;
  }
}

unsigned instruction_descriptor(const TensorForm& form) {
  const unsigned scale = form.scale == Type::ue8m0 ? 1U << 23 : 0;
  return (form.sparse ? 4 : 0) | (form.scale_count != 0 ? scale : descriptor_code(form, form.accumulator) << 4) |
         (descriptor_code(form, form.a) << 7) | (descriptor_code(form, form.b) << 10) | (form.n / 8 << 17) |
         (form.m / 16 << 24);
}

}  // namespace

std::optional<std::string> TensorTwin::lack(const TensorForm& form, Chip chip, int cuda_release) {
  const int needed = release_for(form, chip).cuda;
  if (cuda_release >= needed) return std::nullopt;
  return fmt::format("needs a driver for CUDA {}.{}", needed / 100, needed % 100);
}

class TensorTwin::Writer {
 public:
  explicit Writer(const TensorTwin& twin) : twin_(twin), form_(twin.form_), bits_(register_bits(form_)) {}

  std::string kernel(Chip chip) {
    const bool specific = form_.op != TensorOp::mma || form_.kind != TensorKind::none;
    text_ = fmt::format(
        ".version {}\n.target sm_{}{}\n.address_size 64\n.visible .entry {}(.param .u64 input, .param .u64 output) "
        "{{\n",
        release_for(form_, chip).ptx, chip.sm, specific ? "a" : "", kernel_name);
    line(".reg .pred %p; .reg .b16 %h<3>; .reg .b32 %t, %block, %x, %y, %shared; .reg .b64 %in, %out, %desc<2>;");
    line("mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x;");
    point("%in", "input", twin_.image_start_ + twin_.image_bytes_);
    point("%out", "output", twin_.output_bytes(1));
    load("a", twin_.a_);
    load("b", twin_.b_);
    load("c", twin_.c_);
    load("e", twin_.metadata_);
    load("sa", twin_.scale_a_);
    load("sb", twin_.scale_b_);
    if (twin_.image_bytes_ != 0) copy_image();
    if (form_.op == TensorOp::tcgen05) {
      issue_tcgen05();
    } else {
      issue_with_each_selector();
    }
    for (int i = 0; i < twin_.c_.count; ++i)
      line(fmt::format("st.global.b{} [%out + {}], %c{};", bits_, i * twin_.c_.stride, i));
    return text_ + "  ret;\n}\n";
  }

 private:
  void line(std::string_view text) { text_.append("  ").append(text).append("\n"); }

  static std::string list(const char* name, const Registers& registers) {
    std::string text;
    for (int i = 0; i < registers.count; ++i) text += fmt::format("{}%{}{}", i == 0 ? "{" : ", ", name, i);
    return text + "}";
  }

  /// At this thread's word of the block's first register.
  void point(const char* pointer, const char* parameter, std::size_t block_bytes) {
    line(fmt::format("ld.param.u64 {0}, [{1}]; cvta.to.global.u64 {0}, {0};", pointer, parameter));
    line(fmt::format("mad.wide.u32 {0}, %block, {1}, {0}; mad.wide.u32 {0}, %t, {2}, {0};", pointer, block_bytes,
                     bits_ / 8));
  }

  void load(const char* name, const Registers& registers) {
    if (registers.count != 0) line(fmt::format(".reg .b{} %{}<{}>;", bits_, name, registers.count));
    for (int i = 0; i < registers.count; ++i) {
      line(fmt::format("ld.global.b{} %{}{}, [%in + {}];", bits_, name, i, registers.start + (i * registers.stride)));
    }
  }

  void copy_image() {
    line(fmt::format(".shared .align 128 .b8 image[{}];", twin_.image_bytes_));
    line("mov.u32 %shared, image; mad.lo.u32 %y, %t, 4, %shared;");
    for (std::size_t done = 0; done < twin_.image_bytes_; done += std::size_t{4} * twin_.threads_) {
      line(fmt::format("setp.lt.u32 %p, %t, {}; @%p ld.global.b32 %x, [%in + {}]; @%p st.shared.b32 [%y + {}], %x;",
                       (twin_.image_bytes_ - done) / 4, twin_.image_start_ + done, done));
    }
    line("fence.proxy.async; bar.sync 0;");
    describe("%desc1", 0, twin_.line_bytes(true));
    if (twin_.a_.count == 0) describe("%desc0", form_.n * twin_.line_bytes(true), twin_.line_bytes(false));
  }

  /// A matrix descriptor: the address, the bytes to the next 16 of a line, and those to the next eight lines.
  void describe(const char* descriptor, std::size_t offset, std::uint64_t line_bytes) {
    const std::uint64_t version = form_.op == TensorOp::tcgen05 ? 1 : 0;
    line(fmt::format("add.u32 %x, %shared, {1}; bfe.u32 %x, %x, 4, 14; cvt.u64.u32 {0}, %x; or.b64 {0}, {0}, {2:#x};",
                     descriptor, offset, (128 / 16 << 16) | (8 * line_bytes / 16 << 32) | (version << 46)));
  }

  /// A sparse form's selector is an immediate, so each value has its own instruction.
  void issue_with_each_selector() {
    if (!form_.sparse) return issue("");
    line(fmt::format("rem.u32 %y, %block, {};", twin_.selectors()));
    for (int selector = 0; selector < twin_.selectors(); ++selector) {
      line(fmt::format("setp.ne.u32 %p, %y, {0}; @%p bra.uni after_{0};", selector));
      issue(fmt::format(", %e0, {}", selector));
      line(fmt::format("after_{}:", selector));
    }
  }

  void issue(const std::string& sparsity) {
    const std::string a = list("a", twin_.a_);
    const std::string c = list("c", twin_.c_);
    if (form_.op == TensorOp::wgmma) {
      const char* const immediates = lane_bits(form_.a) == 16 ? ", 1, 1, 0" : ", 1, 1";
      line("setp.eq.u32 %p, %t, %t; wgmma.fence.sync.aligned;");
      line(fmt::format("{} {}, {}, %desc1{}, %p{};", form_.name, c, a, sparsity, is_float(form_.a) ? immediates : ""));
      return line("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    }
    if (form_.scale_count != 0) {
      line(fmt::format("shr.u32 %x, %block, 2; mul.lo.u32 %x, %x, {}; and.b32 %x, %x, 3; cvt.u16.u32 %h0, %x;",
                       form_.scale_count));
      line("cvt.u16.u32 %h2, %block; and.b16 %h1, %h2, 1; and.b16 %h2, %h2, 3;");
    }
    line(fmt::format("{0} {1}, {2}, {3}, {1}{4}{5};", form_.name, c, a, list("b", twin_.b_), sparsity,
                     form_.scale_count != 0 ? ", %sa0, {%h0, %h1}, %sb0, {%h0, %h2}" : ""));
  }

  /// Of 32 columns of tensor memory, D takes the first 16, A's scales start at 16, B's at 20, and the metadata at 24.
  void issue_tcgen05() {
    const bool scaled = form_.scale_count != 0;
    const std::string_view name = form_.name;
    const std::size_t kind = name.find(".kind::");
    const std::size_t types = name.find(scaled ? ".f32" : ".", kind + 1);
    const char* const all_meet = "tcgen05.fence::before_thread_sync; bar.sync 0; tcgen05.fence::after_thread_sync;";
    line(
        ".shared .align 8 .b64 done; .shared .align 4 .b32 allocated; .reg .pred %first_warp, %first; .reg .b32 %base, "
        "%own, %sparsity, %idesc;");
    line("setp.lt.u32 %first_warp, %t, 32; setp.eq.u32 %first, %t, 0;");
    line("@%first mbarrier.init.shared::cta.b64 [done], 1; fence.proxy.async;");
    line("@%first_warp tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [allocated], 32;");
    line("@%first_warp tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
    line(all_meet);
    line("ld.shared.b32 %base, [allocated]; and.b32 %x, %t, 96; mad.lo.u32 %own, %x, 65536, %base;");
    line(fmt::format("tcgen05.st.sync.aligned.32x32b.x16.b32 [%own], {};", list("c", twin_.c_)));
    if (scaled) {
      line(fmt::format("add.u32 %x, %own, 16; tcgen05.st.sync.aligned.32x32b.x4.b32 [%x], {};",
                       list("sa", twin_.scale_a_)));
      line("add.u32 %x, %own, 20; tcgen05.st.sync.aligned.32x32b.x1.b32 [%x], {%sb0};");
    }
    line(fmt::format("mov.b32 %idesc, {:#x};", instruction_descriptor(form_)));
    if (form_.sparse) {
      line("add.u32 %x, %own, 24; tcgen05.st.sync.aligned.32x32b.x2.b32 [%x], {%e0, %e1};");
      line(fmt::format("rem.u32 %x, %block, {}; or.b32 %idesc, %idesc, %x; add.u32 %sparsity, %base, 24;",
                       twin_.selectors()));
    }
    line("tcgen05.wait::st.sync.aligned;");
    line(all_meet);
    line("setp.eq.u32 %p, %t, %t; add.u32 %x, %base, 16; add.u32 %y, %base, 20;");
    line(fmt::format("@%first {}.cta_group::1{} [%base], %desc0, %desc1{}, %idesc{}, %p;", name.substr(0, kind),
                     name.substr(kind, types - kind), form_.sparse ? ", [%sparsity]" : "",
                     scaled ? ", [%x], [%y]" : ""));
    line("@%first tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];");
    line("wait: mbarrier.try_wait.parity.shared::cta.b64 %p, [done], 0; @!%p bra wait;");
    line(all_meet);
    line(fmt::format("tcgen05.ld.sync.aligned.32x32b.x16.b32 {}, [%own]; tcgen05.wait::ld.sync.aligned;",
                     list("c", twin_.c_)));
    line(all_meet);
    line("@%first_warp tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 32;");
  }

  const TensorTwin& twin_;
  const TensorForm& form_;
  int bits_;
  std::string text_;
};

std::string TensorTwin::ptx(Chip chip) const { return Writer(*this).kernel(chip); }

}  // namespace ptxact::gpu
