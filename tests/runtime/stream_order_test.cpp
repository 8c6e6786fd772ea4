#include "runtime/ordering/stream_order.hpp"

#include <gtest/gtest.h>

namespace wg::test {
namespace {

// Touches one byte at each of `addresses`, which ascend.
Operation make_operation(const std::vector<u64>& addresses, bool is_write,
                         Engine engine = Engine::none) {
  const auto compute_bytes = [=] {
    TouchedBytes bytes;
    for (const u64 address : addresses) bytes.add_access(address, 1, is_write);
    return bytes;
  };
  const AccessHull hull{addresses.front(), addresses.back() + 1, is_write};
  return {.engine = engine,
          .duration_us = 10,
          .footprint = std::make_shared<OperationFootprint>(std::vector{hull}, compute_bytes)};
}
Operation make_write(const std::vector<u64>& addresses) { return make_operation(addresses, true); }
Operation make_read(const std::vector<u64>& addresses) { return make_operation(addresses, false); }

class StreamOrderTest : public testing::Test {
 protected:
  StreamOrder order;
  Stream first{1};
  Stream second{2};
  Stream non_blocking{3, false};
};

TEST_F(StreamOrderTest, StreamsRaceOnlyOnACommonByteThatOneWrites) {
  EXPECT_FALSE(order.append_operation(first, make_write({100, 102, 70'000})));
  EXPECT_FALSE(order.append_operation(second, make_write({101, 103})));
  EXPECT_FALSE(order.append_operation(first, make_read({200})));
  EXPECT_FALSE(order.append_operation(second, make_read({200})));
  EXPECT_EQ(order.append_operation(second, make_read({104, 70'000})).value().address, 70'000);
}

TEST_F(StreamOrderTest, TheDefaultStreamOrdersBlockingStreamsOnly) {
  order.append_operation(first, make_write({1}));
  order.append_operation(non_blocking, make_write({2}));
  EXPECT_FALSE(order.append_operation(order.get_default_stream(), make_read({1})));
  EXPECT_FALSE(order.append_operation(second, make_write({1})));
  EXPECT_TRUE(order.append_operation(order.get_default_stream(), make_read({2})));
}

TEST_F(StreamOrderTest, AnEventOrdersOnlyWhatPrecedesIt) {
  order.append_operation(first, make_write({1}));
  const OrderPoint event = first.tail;
  order.append_operation(first, make_write({2}));
  order.append_dependency(second, event);
  order.append_dependency(non_blocking, second.tail);
  EXPECT_FALSE(order.append_operation(non_blocking, make_read({1})));
  EXPECT_TRUE(order.append_operation(non_blocking, make_read({2})));
}

TEST_F(StreamOrderTest, TheHostRacesUntilItWaits) {
  order.append_operation(first, make_write({1}));
  order.append_operation(second, make_read({2}));
  EXPECT_TRUE(order.check_host_access(1, false, 0));
  EXPECT_FALSE(order.check_host_access(2, false, 0));
  order.wait_for_stream(first);
  EXPECT_FALSE(order.check_host_access(1, true, 0));
  EXPECT_FALSE(order.append_operation(non_blocking, make_write({1})));
  EXPECT_TRUE(order.check_host_access(2, true, 0));
}

TEST_F(StreamOrderTest, OperationsOverlapInTimeOnlyOnDifferentEngines) {
  order.append_operation(first, make_operation({1}, true, Engine::copy_to_device));
  order.append_operation(second, make_operation({2}, true, Engine::copy_to_device));
  order.append_operation(first, make_operation({1}, true, Engine::compute));
  order.wait_for_device();
  EXPECT_EQ(order.get_host_time_us(), 20);
}

}  // namespace
}  // namespace wg::test
