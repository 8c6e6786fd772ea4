// The protocol's keys are member names, so renaming a member changes the protocol. If a test here
// fails and kProtocolVersion has been released, increment it.
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/support.hpp"
#include "worker/protocol.hpp"

namespace wg::test {
namespace {

// The keys of `value` and of all that it holds, as a{b,c}. An array shows its first element.
std::string format_keys(const nlohmann::json& value) {
  if (value.is_array()) return value.empty() ? "" : format_keys(value[0]);
  if (!value.is_object() || value.empty()) return "";
  std::vector<std::string> keys;
  for (const auto& [key, member] : value.items()) keys.push_back(key + format_keys(member));
  return "{" + join_strings(keys, ",") + "}";
}

std::string format_message_keys(const Message& message) {
  return format_keys(nlohmann::json::parse(encode_message(message)));
}

// One message of each type, with an element in each list of structs.
std::vector<Message> make_sample_messages() {
  std::vector<Message> messages;
  [&]<class... Types>(std::type_identity<std::variant<Types...>>) {
    (messages.emplace_back(Types{}), ...);
  }(std::type_identity<Message>());
  for (Message& message : messages) {
    if (auto* output = std::get_if<OutputRequest>(&message)) output->spans.resize(1);
    if (auto* load = std::get_if<LoadRequest>(&message)) {
      load->launch.arguments.resize(1);
      load->launch.arrays.emplace_back().element.fields.resize(1);
    }
  }
  return messages;
}

TEST(Protocol, TheKeysAreThoseOfThisVersion) {
  ASSERT_EQ(kProtocolVersion, 3);
  std::string keys;
  for (const Message& message : make_sample_messages()) keys += format_message_keys(message) + "\n";
  EXPECT_EQ(keys,
            "{problem{kind,line,message,summary}}\n"
            "{warpglass{protocol,version}}\n"
            "{compile{request{arch,cubin_arch,debug,defines,kernel,text},temp_directory}}\n"
            "{compiled{cubin,entry,log,ptx}}\n"
            "{open{device}}\n"
            "{gpu{arch,devices,driver,drives_display,free_bytes,l2_bytes,name,pitch_alignment,"
            "resources{clock_khz,compute_capability,max_blocks_per_sm,max_threads_per_sm,"
            "registers_per_sm,reserved_shared_bytes,shared_bytes_per_sm,sm_count},toolkit}}\n"
            "{load{arrays_to_restore,entry,launch{arguments{array,bits,bytes,name,offset_bytes,"
            "parameter,scalar},arrays{column_major,contents{amount,bytes,has_range,high,kind,low,"
            "seed},element{bytes,fields{bytes,count,name,offset_bytes,scalar,target},name},"
            "internal,name,on_host,pitch_bytes,ragged,ragged_row_bytes,rank,row_layout,shape{x,y,z}"
            ",space,"
            "start_bytes,symbol,table},block{x,y,z},grid{x,y,z},parameter_bytes,shared_bytes},"
            "slot,source{arch,cubin_arch,debug,defines,kernel,text}}}\n"
            "{placement{bases,from_gpu}}\n"
            "{unload{slot}}\n"
            "{done{free_bytes}}\n"
            "{upload{array,contents,offset,slot}}\n"
            "{uploaded{bytes}}\n"
            "{output{slot,spans{array,bytes,offset}}}\n"
            "{bytes}\n"
            "{time{cache,slot}}\n"
            "{time_copy{bytes,cache}}\n"
            "{samples{durations_us}}\n"
            "{trace{block,capacity,ptx,slot}}\n"
            "{count{cache,metrics,slot}}\n"
            "{readings{values}}\n"
            "{check_health{with_counters}}\n"
            "{health{counters_error,other_process_count,throttle_reason}}\n"
            "{count_registers{capability,entry,ptx}}\n"
            "{registers{register_count}}\n");
}

TEST(Protocol, TheHandshakeIsTheSameInEveryVersion) {
  EXPECT_EQ(encode_message(Handshake{"0.1.0", 1}),
            "{\"warpglass\":{\"protocol\":1,\"version\":\"0.1.0\"}}\n");
}

TEST(Protocol, EnumeratorsAreEncodedByName) {
  const std::string line = encode_message(TimingRequest{JobSlot::secondary, CacheMode::warm});
  EXPECT_EQ(line, "{\"time\":{\"cache\":\"warm\",\"slot\":\"secondary\"}}\n");
  EXPECT_EQ(std::get<TimingRequest>(decode_message(line)).slot, JobSlot::secondary);
  for (const char* invalid : {R"({"unload":{"slot":"third"}})", R"({"unload":{"slot":7}})"}) {
    EXPECT_EQ(try_invoke([&] { decode_message(invalid); }).error_or(Diagnostic{}).kind,
              ErrorKind::protocol);
  }
}

}  // namespace
}  // namespace wg::test
