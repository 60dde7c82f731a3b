// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#include "stack/members.hpp"

#include <sporos/core/backend/pack.hpp>
#include <sporos/core/detail/fixed_point.hpp>
#include <sporos/stack/accumulator.hpp>

#include "core/elementwise.hpp"
#include "core/messages.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace sporos::detail::stack {
namespace {

/// Gives `count` words of each element one value, starting with word `first`.
template <class Word>
struct FillWords {
  static constexpr bool takes_runs = true;
  Word value;
  int words;
  int first;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index /*slot*/, void* data, Index offset,
                                              Index /*number*/) const {
    for (int i = 0; i < count; ++i) static_cast<Word*>(data)[(offset * words) + first + i] = value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void run(void* data, Index begin, Index end, int lane,
                                       int lanes) const {
    if (count < words) {
      for (Index offset = begin + lane; offset < end; offset += lanes) (*this)(0, data, offset, 0);
      return;
    }
    constexpr int width = pack_bytes / sizeof(Word);
    Pack<Word, width> pack;
    for (Word& word : pack.entry) word = value;
    Word* const to = static_cast<Word*>(data) + (begin * words);
    Index const size = (end - begin) * words;
    auto const gap =
        static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % pack_bytes / sizeof(Word));
    Index const head = Kokkos::min(gap, size);
    Index const tail = size - ((size - head) % width);
    for (Index i = lane; i < head; i += lanes) to[i] = value;
    for (Index i = head + (lane * width); i < tail; i += lanes * width)
      *reinterpret_cast<Pack<Word, width>*>(to + i) = pack;
    for (Index i = tail + lane; i < size; i += lanes) to[i] = value;
  }
};

/// Calls `add(target, offset, cell)` for each scalar, with the number of its packed cell.
template <class Add>
struct Drain {
  static constexpr bool takes_runs = false;
  Members packed;
  Index first_address;
  int address_bits;  ///< Its address, less the first, is shifted by these
  int address_scale; ///< and multiplied by this to give a packed member's first cell.
  Type type;
  Add add;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index slot, void* data, Index offset,
                                              Index number) const {
    int const parts = packed.format.parts;
    Index const first = ((packed.word(slot, 0) - first_address) >> address_bits) * address_scale;
    for (int i = 0; i < parts; ++i)
      add(Scalars(data, type), (offset * parts) + i, first + (number * parts) + i);
  }
};

struct AddCell {
  Scalars cells;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Scalars const& target, Index at, Index cell) const {
    target.add(at, cells, cell);
    cells.set(cell, -0.0F);
  }
};

/// Copies to the members, or from them.
struct CopyCell {
  Scalars cells;
  Index stride; ///< 0 if one element stands for all
  int parts;
  bool to_members;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Scalars const& member, Index at, Index cell) const {
    if (to_members) {
      member.assign(at, cells, stride == 0 ? cell % parts : cell);
    } else {
      cells.assign(cell, member, at);
    }
  }
};

template <class Real>
struct AddLimbs {
  Writer from;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Scalars const& target, Index at, Index cell) const {
    using Fixed = FixedPoint<Real>;
    if (from.scales[cell] == Fixed::empty_scale) return;
    auto const* const limbs = static_cast<typename Fixed::Limbs const*>(from.words);
    target.set(at, Fixed::add_to(target.get<Real>(at), limbs[cell], from.scales[cell]));
  }
};

Index address_word(void const* address) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(address));
}

bool members_overlap(Context const& context, Images const& targets) {
  return targets.table != nullptr &&
         targets.table->require_writable(context.function(), nullptr).members_overlap;
}

Destination words_for(Context& context, Census const& census, WritePlan const& plan) {
  Index const cells = census.elements * census.format.parts;
  return {{nullptr, census.format.type, {1, {cells}}, {1}, {}},
          plan,
          context.take<std::byte>(Destination::bytes_for(plan, cells))};
}

/// Calls `move(member, offset, cell)` for each scalar of the members, and its place in `packed`.
template <class Move>
void for_each_packed(Context& context, char const* step, MemberTable const& table,
                     Array const& packed, bool writes_members, Move const& move) {
  if (packed.shape.extent[0] != table.elements()) {
    fail<ShapeError>(context.function(), table.name(), " has ", table.elements(),
                     " elements, but had ", packed.shape.extent[0],
                     " when its expression was made");
  }
  Images const images{&table, {}};
  bool const in_turn = writes_members && members_overlap(context, images);
  if (table.elements() == 0) return;
  Context::Scope const scope(context);
  Format const& format = table.format();
  Members numbered(images);
  auto* const records = context.take<Index>(table.slot_numbers() * record_size(format.rank));
  pack_records(context, table, records, 0, 1);
  numbered.records = records;
  for_each_member_element(context, step, images, in_turn,
                          Drain<Move>{numbered, 0, 0, format.parts, format.type, move});
}

} // namespace

Members::Members(Images const& images) {
  if (!images) return;
  format = census_of(images).format;
  if (images.table != nullptr) {
    records = images.table->device_records();
  } else {
    write_record(images.view, own);
  }
}

Census census_of(Images const& images) {
  if (MemberTable const* const table = images.table) {
    return {table->format(),   table->shape(),         table->name(),
            table->elements(), table->most_elements(), table->all_small()};
  }
  Array const& view = images.view;
  auto const parts = static_cast<int>(view.shape.extent[view.shape.rank()]);
  Index const elements = view.shape.size() / parts;
  return {{view.shape.rank(), view.type, parts},
          {1, {1}},
          view.name,
          elements,
          elements,
          is_small(view)};
}

void copy_member(Context const& context, Array const& to, Array const& from) {
  copy(context, to, from);
}

Array packed(Context& context, Type type, Array const& from) {
  AxisOrder const order = row_major_order(from.shape);
  PerAxis const strides = packed_strides(from.shape, order);
  auto const is_packed = [&](int axis) { return from.stride[axis] == strides[axis]; };
  if (from.type == type && std::all_of(order.begin(), order.end(), is_packed)) return from;
  Array to = temporary(context, type, from.shape, order);
  to.name = from.name;
  copy(context, to, from);
  return to;
}

void fill_members(Context const& context, MemberTable const& table, void const* element) {
  table.require_writable(context.function(), nullptr);
  Images const images{&table, {}};
  int const parts = table.format().parts;
  with_size(size_of(table.format().type), [&]<class Word>(Word) {
    if constexpr (std::integral<Word>) {
      std::vector<Word> words(parts);
      std::memcpy(words.data(), element, parts * sizeof(Word));
      // Equal words go in one pass.
      for (int first = 0, end = 0; first < parts; first = end) {
        while (end < parts && words[end] == words[first]) ++end;
        for_each_member_element(context, "fill", images, false,
                                FillWords<Word>{words[first], parts, first, end - first});
      }
    }
  });
}

void fill_with_zeros(Context const& context, Images const& targets) {
  if (targets.table == nullptr) return fill(context, targets.view, 0);
  Format const& format = targets.table->format();
  fill_members(context, *targets.table,
               std::vector<std::byte>(format.parts * size_of(format.type)).data());
}

void pack_records(Context const& context, MemberTable const& table, Index* records, Index address,
                  Index element_bytes) {
  Index const* const originals = table.device_records();
  int const rank = table.format().rank;
  scan(
      context, "pack_records", table.slot_numbers(),
      KOKKOS_LAMBDA(Index slot, Index & before, bool is_final) {
        Index const* const from = originals + (slot * record_size(rank));
        Index* const to = records + (slot * record_size(rank));
        Index size = 1;
        for (int axis = rank - 1; axis >= 0; --axis) {
          if (is_final) {
            to[1 + (2 * axis)] = from[1 + (2 * axis)];
            to[2 + (2 * axis)] = size;
          }
          size *= from[1 + (2 * axis)];
        }
        if (is_final) to[0] = size > 0 ? address + (before * element_bytes) : 0;
        before += size;
      });
}

StagedMembers::StagedMembers(Context& context, Images const& targets, WritePlan const& plan)
    : targets_(targets), words_(words_for(context, census_of(targets), plan)) {
  Format const format = census_of(targets).format;
  if (targets.table == nullptr) {
    Array view = targets.view;
    view.data = cells().data;
    view.stride = packed_strides(view.shape, row_major_order(view.shape));
    members_ = Members({nullptr, view});
  } else {
    auto* const records =
        context.take<Index>(targets.table->slot_numbers() * record_size(format.rank));
    pack_records(context, *targets.table, records, address_word(cells().data),
                 format.parts * size_of(cells().type));
    members_.records = records;
  }
  // Kernels choose their form by this type, and their writer knows whether the words are wider.
  members_.format = {format.rank, writer().scales != nullptr ? Type::int32 : plan.term,
                     format.parts};
  words_.clear(context);
}

Array StagedMembers::cells() const {
  if (writer().scales != nullptr) return {writer().scales, Type::int32, {}, {}, {}};
  return {writer().words, words_.plan().word, {}, {}, {}};
}

void StagedMembers::drain(Context const& context) const {
  words_.fold(context);
  auto const drain_by = [&]<class Add>(Add const& add) {
    int const bits = std::countr_zero(static_cast<unsigned>(size_of(cells().type)));
    for_each_member_element(context, "contribute", targets_, members_overlap(context, targets_),
                            Drain<Add>{members_, address_word(cells().data), bits, 1,
                                       census_of(targets_).format.type, add});
  };
  if (writer().scales == nullptr) return drain_by(AddCell{Scalars(cells())});
  if (words_.plan().term == Type::float32) return drain_by(AddLimbs<float>{writer()});
  drain_by(AddLimbs<double>{writer()});
}

void pack_members(Context& context, Array const& packed, MemberTable const& from) {
  for_each_packed(context, "pack", from, packed, false,
                  CopyCell{Scalars(packed.as_reals()), 1, from.format().parts, false});
}

void unpack_members(Context& context, MemberTable const& to, Array const& packed) {
  for_each_packed(context, "unpack", to, packed, true,
                  CopyCell{Scalars(packed.as_reals()), packed.stride[0], to.format().parts, true});
}

void add_to_members(Context& context, MemberTable const& to, Array const& packed) {
  for_each_packed(context, "contribute", to, packed, true, AddCell{Scalars(packed.as_reals())});
}

void clear_members(Context const& context, MemberTable const& table) {
  fill_with_zeros(context, {&table, {}});
}

void clear_packed(Context const& context, Array const& cells) {
  fill(context, cells, -0.0);
}

void require_unchanged(Context const& context, MemberTable::Snapshot const& bound) {
  if (bound.table->version() == bound.findings.version) return;
  fail<ShapeError>(context.function(), "a member of ", bound.table->name(),
                   " was replaced; call rebind before the kernel that adds to it");
}

void drain_packed(Context const& context, MemberTable::Snapshot const& bound, Index* records,
                  Array const& cells) {
  if (bound.elements == 0) return;
  MemberTable const& table = *bound.table;
  Format const& format = table.format();
  Members targets({&table, {}});
  if (table.version() != bound.findings.version) {
    Index* const spare = records + bound.records.size();
    context.upload(spare, bound.living_records().data(), bound.records.size() * sizeof(Index));
    targets.records = spare;
  }
  Members numbered = targets;
  numbered.records = records;
  Census const census{format,         bound.shape,         table.name(),
                      bound.elements, bound.most_elements, false};
  for_each_member_element(
      context, "contribute", targets, census, bound.findings.members_overlap,
      Drain<AddCell>{numbered, 0, 0, format.parts, format.type, AddCell{Scalars(cells)}});
}

} // namespace sporos::detail::stack
