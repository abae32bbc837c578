#include <gtest/gtest.h>

#include <array>
#include <ptxact/executor/memory.hpp>

namespace ptxact::executor {
namespace {

TEST(Memory, FindsAnAllocationUpToItsLastByte) {
  Memory memory;
  const std::uint64_t address = memory.allocate(100);
  EXPECT_EQ(address % Memory::alignment, 0);
  EXPECT_EQ(memory.find(address + 99).value_or(Range{}).address, address);
  EXPECT_FALSE(memory.find(address + 100));
  EXPECT_FALSE(memory.find(address - 1));
  EXPECT_EQ(memory.bytes_of(Origin::allocation), 100);
}

TEST(Memory, ReleasesOnlyTheStartOfARangeOfTheRightOrigin) {
  Memory memory;
  const std::uint64_t address = memory.allocate(100);
  EXPECT_FALSE(memory.release(address + 1));
  EXPECT_FALSE(memory.release(address, Origin::heap));
  EXPECT_TRUE(memory.release(address));
  EXPECT_FALSE(memory.release(address));
  EXPECT_FALSE(memory.find(address));
}

TEST(Memory, RefusesToBorrowOverlappingBytes) {
  Memory memory;
  std::array<char, 64> bytes{};
  EXPECT_TRUE(memory.borrow(&bytes[16], 16));
  EXPECT_FALSE(memory.borrow(&bytes[0], 17));
  EXPECT_FALSE(memory.borrow(&bytes[31], 4));
  EXPECT_TRUE(memory.borrow(&bytes[0], 16));
  EXPECT_TRUE(memory.borrow(&bytes[32], 4));
}

}  // namespace
}  // namespace ptxact::executor
