// The fit behind `capture --approximation-tables`, on a simulated GPU that runs the built-in tables.
#include <gmock/gmock.h>

#include <fstream>
#include <ptxact/properties/captures.hpp>
#include <sstream>

#include "simulated_gpu.hpp"

namespace ptxact::properties {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string tables_in(const std::string& header) { return header.substr(header.find("PTXACT_INLINE")); }

TEST(ApproximationTables, AreFoundAgainFromTheirOwnResults) {
  std::stringstream built_in;
  built_in << std::ifstream(PTXACT_APPROXIMATION_TABLES).rdbuf();
  const std::string fitted = record_approximation_tables(*simulated_gpu(simulated({90})));
  EXPECT_THAT(fitted, HasSubstr("approximation_source = \"Simulated, sm_90\""));
  EXPECT_EQ(tables_in(fitted), tables_in(built_in.str()));
  EXPECT_LT(fitted.size(), 32000U);
}

TEST(ApproximationTables, AreNotWrittenForAUnitThatDiffersInOneResult) {
  for (const std::uint32_t flipped : {1U, 0x40000000U, 0x80000000U}) {
    Emulator other = real_emulator();
    other.kernels = [flipped](const Form& form, const gpu::Arrays& arrays) {
      real_emulator().kernels(form, arrays);
      static_cast<std::uint32_t*>(arrays.result)[777] ^= flipped;
    };
    EXPECT_THAT([&] { record_approximation_tables(*simulated_gpu(simulated({90}), other)); },
                ThrowsMessage<gpu::GpuError>(HasSubstr("ex2.approx.ftz.f32")));
  }
}

}  // namespace
}  // namespace ptxact::properties
