// Tensor core instructions. Every fragment is a grid of tiles of 8 rows, numbered down the columns.
// Lane l holds `count` adjacent elements of row l / 4 of each tile, from column l % 4 * count on:
//
//   A  rows are m, columns k   one register for each tile
//   B  rows are n, columns k   the same, but numbered along the rows
//   C  rows are m, columns n   two elements for each tile
//
// This is the layout that the PTX ISA gives for mma. For wmma it leaves the layout unspecified.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>

#include "base/text.hpp"
#include "emulator/decode/emitter.hpp"
#include "emulator/decode/float_formats.hpp"
#include "emulator/lanewise.hpp"

namespace wg {
namespace {

constexpr int kTileRows = 8;
constexpr int kLanesPerRow = 4;

struct Shape {
  int m = 0;
  int n = 0;
  int k = 0;
};

// m16n8k16, or m8n8 with k = 0.
Shape consume_shape(Emitter& emitter) {
  for (const char* name : {"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4", "m8n8k16",
                           "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m8n8"}) {
    Shape shape;
    if (!emitter.consume_modifier(name)) continue;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the names are literals
    if (std::sscanf(name, "m%dn%dk%d", &shape.m, &shape.n, &shape.k) >= 2) return shape;
  }
  emitter.throw_unsupported();
}

// In the order of the mnemonic.
std::vector<std::string> consume_element_types(Emitter& emitter) {
  std::vector<std::string> types;
  for (const std::string& modifier : emitter.get_instruction().modifiers) {
    if (is_one_of(modifier, {"f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32"}))
      types.push_back(emitter.consume_any_modifier({modifier}));
  }
  return types;
}

int get_element_bytes(std::string_view type) {
  return type == "tf32" ? 4 : ptx::get_type_bits(type) / 8;
}
int get_elements_per_register(std::string_view type) {
  return std::max(4 / get_element_bytes(type), 1);
}

std::vector<Register> read_fragment(Emitter& emitter, std::size_t index, std::string_view type,
                                    i64 min_count) {
  std::vector<Register> registers;
  for (const ptx::Operand& item : get_items(emitter.consume_operand(index)))
    registers.push_back(emitter.read_operand(item, type == "f64" || type == "f32" ? type : "b32"));
  if (std::ssize(registers) < min_count) emitter.throw_unsupported();
  return registers;
}

// A wmma fragment of halves repeats its registers, up to eight.
void assign_fragment(Emitter& emitter, const std::vector<Register>& values) {
  const std::vector<ptx::Operand> items = get_items(emitter.consume_operand(0));
  if (values.empty() || items.size() % values.size() != 0) emitter.throw_unsupported();
  for (std::size_t i = 0; i < items.size(); ++i)
    emitter.assign_result(items[i], values[i % values.size()]);
}

Register emit_warp_op(Emitter& emitter, Handler handler, std::span<const Register> inputs,
                      int immediate = 0, int bits = 32) {
  const Register all_lanes = emitter.add_literal(~0U, 32);
  Op& op = emitter.add_op(Op::Kind::collective);
  op.handler = handler;
  op.immediate = immediate;
  op.in[0] = all_lanes;
  std::ranges::copy(inputs, op.in.begin() + 1);
  return op.out[0] = emitter.allocate_temporary(bits);
}

// Of a tile of 8 by 8 16-bit elements.
Register emit_transpose(Emitter& emitter, Register tile) {
  const Handler handler = [](u32* registers, const Op& op) {
    u16 elements[kTileRows][kTileRows];
    std::memcpy(elements, registers + op.in[1].word, sizeof elements);
    for (int row = 0; row < kTileRows; ++row) {
      for (int column = 0; column < row; ++column)
        std::swap(elements[row][column], elements[column][row]);
    }
    std::memcpy(registers + op.out[0].word, elements, sizeof elements);
  };
  return emit_warp_op(emitter, handler, {&tile, 1});
}

// Adds to element `op.immediate` of each lane's pair in C the product of a tile of A and one of B.
// The sum is a double, which is rounded once, after the last tile.
template <class T, int Count>
void execute_tile_product(u32* registers, const Op& op) {
  T a[kTileRows][kLanesPerRow * Count];
  T b[kTileRows][kLanesPerRow * Count];
  double sums[kWarpSize];
  std::memcpy(a, registers + op.in[1].word, sizeof a);
  std::memcpy(b, registers + op.in[2].word, sizeof b);
  std::memcpy(sums, registers + op.in[3].word, sizeof sums);
  for (int k = 0; k < kLanesPerRow * Count; ++k) {
    double b_values[kLanesPerRow];
    for (i64 i = 0; i < kLanesPerRow; ++i) b_values[i] = b[2 * i + op.immediate][k];
    for (int row = 0; row < kTileRows; ++row) {
      for (int i = 0; i < kLanesPerRow; ++i) {
        double& sum = sums[row * kLanesPerRow + i];
        sum = std::is_same_v<T, double> ? std::fma(a[row][k], b_values[i], sum)
                                        : sum + a[row][k] * b_values[i];
      }
    }
  }
  std::memcpy(registers + op.out[0].word, sums, sizeof sums);
}

// Converts a register of A or B to the operand of `get_product_handler(type)`.
Register emit_widen(Emitter& emitter, Register value, std::string_view type) {
  if (type == "f64") return value;
  // The tensor cores ignore the low 13 bits of a tf32 operand.
  if (type == "tf32") return emit_logic(emitter, "and", value, emitter.add_literal(0xffffe000, 32));
  if (const auto narrow = find_narrow_type(type)) {
    return emitter.emit_compute(
        make_lanewise<std::array<float, 2>, u32, NarrowFloat>([](u32 pair, NarrowFloat format) {
          return std::array{widen_float(pair, format), widen_float(pair >> 16, format)};
        }),
        64, {value, emitter.add_literal(static_cast<u64>(*narrow), 32)});
  }
  const auto make_handler = []<class T>(T) {
    return make_lanewise<std::array<i16, 4>, std::array<T, 4>>([](std::array<T, 4> bytes) {
      return std::array<i16, 4>{bytes[0], bytes[1], bytes[2], bytes[3]};
    });
  };
  return emitter.emit_compute(type == "s8" ? make_handler(i8{}) : make_handler(u8{}), 64, {value});
}

Handler get_product_handler(std::string_view type) {
  if (type == "f64") return execute_tile_product<double, 1>;
  if (type == "tf32") return execute_tile_product<float, 1>;
  return get_element_bytes(type) == 2 ? execute_tile_product<float, 2>
                                      : execute_tile_product<i16, 4>;
}

Register emit_accumulator(Emitter& emitter, const std::vector<Register>& fragment, int element,
                          std::string_view type) {
  if (type == "s32") {
    return emitter.emit_compute(make_lanewise<double, i32>([](i32 value) { return value; }), 64,
                                {fragment[element]});
  }
  return emit_float_convert(emitter,
                            type == "f16"
                                ? emit_part(emitter, fragment[element / 2], element % 2, 16)
                                : fragment[element],
                            type, "f64");
}

Register emit_result(Emitter& emitter, Register sum, std::string_view type, bool saturates) {
  if (type != "s32") return emit_float_convert(emitter, sum, "f64", type);
  using Limits = std::numeric_limits<i32>;
  return emitter.emit_compute(
      saturates ? make_lanewise<i32, double>([](double a) {
        return std::clamp<i64>(std::llrint(a), Limits::min(), Limits::max());
      })
                : make_lanewise<i32, double>([](double a) { return std::llrint(a); }),
      32, {sum});
}

// mma.shape.row.col.dtype.atype.btype.ctype d, a, b, c
// wmma.mma is the same with any layouts, which its loads have applied, and omits f16 for a and b.
void decode_product(Emitter& emitter, bool is_wmma) {
  const Shape shape = consume_shape(emitter);
  std::vector<std::string> types = consume_element_types(emitter);
  if (is_wmma && types.size() == 2) types.insert(types.begin() + 1, 2, "f16");
  const std::string layout_a = emitter.consume_any_modifier({"row", "col"});
  const std::string layout_b = emitter.consume_any_modifier({"row", "col"});
  if (types.size() != 4 || (!is_wmma && layout_a == layout_b)) emitter.throw_unsupported();
  const auto& [d_type, a_type, b_type, c_type] = std::tie(types[0], types[1], types[2], types[3]);
  const int tile_k = kLanesPerRow * get_elements_per_register(a_type);
  if (shape.k < tile_k || get_element_bytes(a_type) != get_element_bytes(b_type) ||
      is_one_of(a_type, {"f32", "s32"}) || !is_one_of(c_type, {"f16", "f32", "f64", "s32"}) ||
      !is_one_of(d_type, {"f16", "f32", "f64", "s32"}))
    emitter.throw_unsupported();
  if (d_type == "f64") emitter.consume_modifier("rn");
  const bool saturates = d_type == "s32" && emitter.consume_modifier("satfinite");

  const i64 m_tiles = shape.m / kTileRows;
  const i64 n_tiles = shape.n / kTileRows;
  const i64 k_tiles = shape.k / tile_k;
  const auto read_factor = [&](std::size_t index, const std::string& type, i64 count) {
    std::vector<Register> fragment = read_fragment(emitter, index, type, count);
    for (Register& tile : std::span(fragment).first(count)) tile = emit_widen(emitter, tile, type);
    return fragment;
  };
  const std::vector<Register> a = read_factor(1, a_type, m_tiles * k_tiles);
  const std::vector<Register> b = read_factor(2, b_type, n_tiles * k_tiles);
  const std::vector<Register> c =
      read_fragment(emitter, 3, c_type, 2 * m_tiles * n_tiles / get_elements_per_register(c_type));
  std::vector<Register> d;
  for (int element = 0; element < 2 * m_tiles * n_tiles; ++element) {
    const i64 tile = element / 2;
    Register sum = emit_accumulator(emitter, c, element, c_type);
    for (i64 k = 0; k < k_tiles; ++k) {
      sum = emit_warp_op(
          emitter, get_product_handler(a_type),
          std::array{a[k * m_tiles + tile % m_tiles], b[tile / m_tiles * k_tiles + k], sum},
          element % 2, 64);
    }
    const Register result = emit_result(emitter, sum, d_type, saturates);
    if (d_type == "f16" && element % 2 == 1) {
      d.back() = emit_pack(emitter, d.back(), result, 16);
    } else {
      d.push_back(result);
    }
  }
  assign_fragment(emitter, d);
}

// wmma.load.{a,b,c}.layout.shape{.space}.type fragment, [address]{, stride}
// wmma.store.d.layout.shape{.space}.type [address], fragment{, stride}
class FragmentTransfer {
 public:
  FragmentTransfer(Emitter& emitter, bool is_load)
      : emitter_(emitter),
        is_load_(is_load),
        matrix_(emitter.consume_any_modifier({"a", "b", "c", "d"})) {
    const std::string layout = emitter.consume_any_modifier({"row", "col"});
    const Shape shape = consume_shape(emitter);
    const std::vector<std::string> types = consume_element_types(emitter);
    if (matrix_.empty() || layout.empty() || types.size() != 1 || is_load == (matrix_ == "d"))
      emitter.throw_unsupported();
    type_ = types[0];
    element_bytes_ = get_element_bytes(type_);
    const bool is_factor = matrix_ == "a" || matrix_ == "b";
    count_ = is_factor ? get_elements_per_register(type_) : 2;
    rows_ = matrix_ == "b" ? shape.n : shape.m;
    columns_ = is_factor ? shape.k : shape.n;
    is_transposed_ = (layout == "col") != (matrix_ == "b");
    if (columns_ < kLanesPerRow * count_ || (!is_factor && element_bytes_ == 1))
      emitter.throw_unsupported();
    access_ =
        decode_address(emitter, emitter.consume_operand(is_load ? 1 : 0), consume_space(emitter));
    access_.access = is_load ? AccessKind::load : AccessKind::store;
    base_ = emit_copy(emitter, access_.in[0], 64);
    stride_ = emitter.has_operand(2) ? emitter.read_operand(2, "u32")
                                     : emitter.add_literal(is_transposed_ ? rows_ : columns_, 32);
  }

  void decode_transfer() {
    const int row_tiles = rows_ / kTileRows;
    const int column_tiles = columns_ / (kLanesPerRow * count_);
    const i64 tile_registers = count_ / get_elements_per_register(type_);
    const i64 register_count = tile_registers * row_tiles * column_tiles;
    std::vector<Register> fragment = is_load_ ? std::vector<Register>(register_count)
                                              : read_fragment(emitter_, 1, type_, register_count);
    for (int tile = 0; tile < row_tiles * column_tiles; ++tile) {
      const int row_tile = matrix_ == "b" ? tile / column_tiles : tile % row_tiles;
      const int column_tile = matrix_ == "b" ? tile % column_tiles : tile / row_tiles;
      transfer_tile(row_tile * kTileRows, column_tile * kLanesPerRow * count_,
                    std::span(fragment).subspan(tile * tile_registers, tile_registers));
    }
    if (is_load_) assign_fragment(emitter_, fragment);
  }

 private:
  // Lane l accesses the element in memory row `row + l / 4 * row_by_group + l % 4 * row_by_member`,
  // and likewise for the column.
  struct LanePattern {
    u8 row;
    u8 column;
    u8 row_by_group;
    u8 row_by_member;
    u8 column_by_group;
    u8 column_by_member;
    u16 element_bytes;
  };

  void transfer_tile(u8 row, u8 column, std::span<Register> registers) {
    const auto count = static_cast<u8>(count_);
    const int register_bytes = std::max(element_bytes_, 4);
    if (!is_transposed_) {
      transfer_items({.row = row, .column = column, .row_by_group = 1, .column_by_member = count},
                     register_bytes, registers);
    } else if (element_bytes_ == 2) {
      if (!is_load_) registers[0] = emit_transpose(emitter_, registers[0]);
      transfer_items({.row = column, .column = row, .row_by_group = 1, .column_by_member = count},
                     register_bytes, registers);
      if (is_load_) registers[0] = emit_transpose(emitter_, registers[0]);
    } else {
      std::array<Register, 4> bytes;
      const std::span elements = element_bytes_ == 1 ? std::span<Register>(bytes) : registers;
      for (u8 i = 0; i < count; ++i) {
        transfer_items({.row = static_cast<u8>(column + i),
                        .column = row,
                        .row_by_member = count,
                        .column_by_group = 1},
                       element_bytes_, elements.subspan(i, 1));
      }
      if (element_bytes_ == 1) {
        const Register low = emit_pack(emitter_, bytes[0], bytes[1], 8);
        registers[0] = emit_pack(emitter_, low, emit_pack(emitter_, bytes[2], bytes[3], 8), 16);
      }
    }
  }

  void transfer_items(LanePattern pattern, int item_bytes, std::span<Register> items) {
    pattern.element_bytes = element_bytes_;
    const Handler locate = make_lanewise<u64, u64, u32, u32, LanePattern>(
        [](u64 base, u64 stride, u32 lane, LanePattern p) {
          const u32 group = lane / kLanesPerRow;
          const u32 member = lane % kLanesPerRow;
          const u64 row = p.row + group * p.row_by_group + member * p.row_by_member;
          const u64 column = p.column + group * p.column_by_group + member * p.column_by_member;
          return base + (row * stride + column) * p.element_bytes;
        });
    Op op = access_;
    op.in[0] =
        emitter_.emit_compute(locate, 64,
                              {base_, stride_, emitter_.read_operand({.name = "%laneid"}, "u32"),
                               emitter_.add_literal(std::bit_cast<u64>(pattern), 64)});
    op.item_bytes = item_bytes;
    op.item_count = items.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (is_load_) items[i] = emitter_.allocate_temporary(8 * item_bytes);
      (is_load_ ? op.out[i] : op.in[i + 1]) = items[i];
    }
    emit_access(emitter_, op);
  }

  Emitter& emitter_;
  bool is_load_;
  std::string matrix_;
  std::string type_;
  int element_bytes_ = 0;
  int count_ = 0;
  int rows_ = 0;
  int columns_ = 0;
  bool is_transposed_ = false;  // a row of the fragment is not contiguous in memory
  Op access_;
  Register base_;
  Register stride_;
};

// ldmatrix.m8n8.{x1,x2,x4}{.trans}{.shared}.b16 tiles, [address];  stmatrix ... [address], tiles
// Lanes 8 i to 8 i + 7 give the addresses of the 16-byte rows of tile i.
void decode_row_transfer(Emitter& emitter, bool is_load) {
  const std::string count_name = emitter.consume_any_modifier({"x1", "x2", "x4"});
  if (count_name.empty() || !emitter.consume_modifier("m8n8") || !emitter.consume_modifier("b16"))
    emitter.throw_unsupported();
  const int count = count_name[1] - '0';
  const bool is_transposed = emitter.consume_modifier("trans");
  Op op = decode_address(emitter, emitter.consume_operand(is_load ? 1 : 0), consume_space(emitter));
  op.access = is_load ? AccessKind::load : AccessKind::store;
  op.item_bytes = op.item_count = 4;
  std::vector<Register> tiles =
      is_load ? std::vector<Register>(count) : read_fragment(emitter, 1, "b32", count);
  if (is_load) {
    for (Register& word : op.out) word = emitter.allocate_temporary(32);
  } else {
    tiles.resize(count);
    for (Register& tile : tiles) tile = is_transposed ? emit_transpose(emitter, tile) : tile;
    const Handler gather_word = [](u32* registers, const Op& gather) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        registers[gather.out[0].word + lane] =
            registers[gather.in[1 + lane / kTileRows].word + lane % kTileRows * kLanesPerRow +
                      gather.immediate];
      }
    };
    for (int word = 0; word < kLanesPerRow; ++word)
      op.in[word + 1] = emit_warp_op(emitter, gather_word, tiles, word);
  }
  const Register has_row = emitter.emit_compute(make_lanewise<bool, u32, u32>(std::less()), 1,
                                                {emitter.read_operand({.name = "%laneid"}, "u32"),
                                                 emitter.add_literal(i64{count} * kTileRows, 32)});
  emitter.emit_conditional(has_row, [&] { emit_access(emitter, op); });
  if (!is_load) return;
  const Handler gather_tile = [](u32* registers, const Op& gather) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      registers[gather.out[0].word + lane] =
          registers[gather.in[1 + lane % kLanesPerRow].word + gather.immediate * kTileRows +
                    lane / kLanesPerRow];
    }
  };
  for (int tile = 0; tile < count; ++tile) {
    tiles[tile] = emit_warp_op(emitter, gather_tile, op.out, tile);
    if (is_transposed) tiles[tile] = emit_transpose(emitter, tiles[tile]);
  }
  assign_fragment(emitter, tiles);
}

}  // namespace

bool decode_matrix(Emitter& emitter) {
  const std::string& opcode = emitter.get_instruction().opcode;
  if (!is_one_of(opcode, {"wmma", "mma", "ldmatrix", "stmatrix", "movmatrix"})) return false;
  emitter.consume_modifier("sync");
  emitter.consume_modifier("aligned");
  if (opcode == "mma" || emitter.consume_modifier("mma")) {
    decode_product(emitter, opcode == "wmma");
    return true;
  }
  // The warp moves a matrix as a whole, so it does not matter which lane accesses an element.
  emit_warp_sync(emitter, emitter.add_literal(~0U, 32));
  if (opcode == "wmma") {
    FragmentTransfer(emitter, emitter.consume_any_modifier({"load", "store"}) == "load")
        .decode_transfer();
  } else if (opcode == "movmatrix") {
    for (const char* modifier : {"m8n8", "trans", "b16"}) emitter.consume_modifier(modifier);
    assign_fragment(emitter, {emit_transpose(emitter, emitter.read_operand(1, "b32"))});
  } else {
    decode_row_transfer(emitter, opcode == "ldmatrix");
  }
  emit_warp_sync(emitter, emitter.add_literal(~0U, 32));
  return true;
}

}  // namespace wg
