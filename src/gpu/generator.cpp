// Writes the frame of a kernel around its values: which items each work item takes, and how those
// of a scan or a tally work together.
#include "gpu/generator.hpp"

#include <format>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "gpu/contraction.hpp"
#include "gpu/writer.hpp"

namespace ndgpu::gpu {
namespace {

class Generator : public Writer {
 public:
  using Writer::Writer;

  Source run(const GpuInfo& gpu) {
    const bool cooperates = kernel_.pass_count() > 0;
    std::string& body = blocks_[outer_scope];
    body = schedule_.looks_back                               ? find_chunk()
           : cooperates                                       ? find_lane()
           : schedule_.tallies || schedule_.scatters_serially ? ""
                                                              : find_item();
    body += at_.positions(outer_scope, "item");
    if (schedule_.holds_rows) body += at_.held_positions();
    write_loads(outer_scope);
    for (const Store& store : kernel_.stores) {
      if (kernel_.is_scan(store.scope)) {
        write_scan(store);
      } else if (store.scope != outer_scope) {
        write_scope(store.scope);
      }
    }
    const std::string stores = stores_of(outer_scope);
    if (cooperates && !stores.empty()) {
      // Other lanes may still have to read what the first one is about to overwrite, unless the
      // last thing that they did was to combine their totals.
      if (kernel_.pass_count() > 1 || kernel_.reductions(outer_scope + 1).empty())
        body += "BARRIER;\n";
      body += text_of("if (active && lane == 0) {\n", stores, "}\n");
    } else {
      body += stores;
    }
    if (schedule_.tallies) body = tally(body);
    if (schedule_.scatters_serially) body = loop_over_batch(body);

    return complete_source(kernel_, schedule_, at_.fields(), gpu,
                           text_of("KERNEL ", kernel_name, '(', parameters(),
                                   schedule_.looks_back ? "GLOBAL u64* posts, " : "",
                                   "const Arguments p) {\nAWAIT_PREVIOUS_KERNEL;\n", body, "}\n"));
  }

 private:
  std::string find_item() {
    return text_of("const Index item = (Index)GROUP_ID * (Index)GROUP_SIZE + (Index)LOCAL_ID;\n",
                   "if (item >= ", at_.field(FieldKind::total, outer_scope), ") return;\n");
  }

  /// A work item past the last item cannot leave, since the others wait for it at each barrier.
  std::string find_lane() {
    const std::string mask = at_.field(FieldKind::lane_mask);
    const std::string seats = at_.field(FieldKind::group_items);
    return text_of("GROUP_MEMORY uint4 board[LARGEST_GROUP];\n",
                   "const i32 lane = ((i32)LOCAL_ID & ", mask, ") >> ",
                   at_.field(FieldKind::lane_shift), ";\n", "const i32 seat = ((i32)LOCAL_ID & ~",
                   mask, ") >> ", at_.field(FieldKind::item_shift), ";\n",
                   "const Index wanted = (Index)GROUP_ID * ", seats, " + seat;\n",
                   "KEPT const bool active = seat < ", seats, " && wanted < ",
                   at_.field(FieldKind::total, outer_scope), ";\n",
                   "const Index item = active ? wanted : 0;\n");
  }

  std::string find_chunk() {
    const std::string chunks = at_.field(FieldKind::chunks);
    return text_of("GROUP_MEMORY uint4 board[LARGEST_GROUP];\n",
                   "const u32 ticket = take_ticket(posts, board, ", at_.field(FieldKind::groups),
                   ");\nconst i32 lane = (i32)LOCAL_ID;\nconst bool active = true;\n",
                   "const Index item = ticket / ", chunks,
                   ";\nconst Index begin = (Index)(ticket % ", chunks, ") * ", look_back_steps,
                   " * LARGEST_GROUP;\n");
  }

  std::string loop_over_batch(const std::string& body) {
    return std::format(
        "const Index first = (Index){0} * {1};\n"
        "for (Index item = first; item < min(first + {1}, {2}); ++item) {{\n{3}}}\n",
        at_.field(FieldKind::batch), serial_batch_size, at_.field(FieldKind::total, outer_scope),
        body);
  }

  std::string tally(const std::string& body) {
    const KernelOperand& target = kernel_.operands[kernel_.stores.front().operand];
    const std::string bins = at_.field(FieldKind::bins);
    const std::string bits = at_.field(FieldKind::copy_bits);
    return text_of(
        "OPEN_TALLY(", tally_bytes / itemsize(target.dtype), ", ", bins, ", ", bits,
        ");\nfor (Index item = (Index)GROUP_ID * LARGEST_GROUP + (Index)LOCAL_ID; item < ",
        at_.field(FieldKind::total, outer_scope), "; item += ", at_.field(FieldKind::items),
        ") {\n", body, "}\nclose_tally(table, (GLOBAL T*)b", target.buffer, ", ", bins, ", ", bits,
        ");\n");
  }

  /// In each step a lane adds up its own run, then learns the total of the runs before it. Terms
  /// past the end are garbage, but come after all that is stored.
  void write_scan(const Store& store) {
    const int fold = store.value;
    const Value& it = kernel_.values[fold];
    const Mask outer = kernel_.outer_loops();
    const Mask pass = kernel_.pass_loops();
    const std::string_view type = type_name(it.dtype);
    const auto named = [&](char prefix, Mask loops = 0) {
      return at_.name(prefix, fold, outer | loops);
    };
    const auto joined = [&](const std::string& a, const std::string& b) {
      return text_of(function_of(it), '(', a, ", ", b, ");\n");
    };
    std::string& parent = blocks_[outer_scope];
    std::string& body = blocks_[store.scope];
    body += at_.positions(store.scope, "(live ? trip : 0)");
    write_loads(store.scope);
    std::string meeting;
    std::string ending;
    at_.for_each_point(outer, [&] {
      const std::string start = value(it.argument[1]);
      parent += text_of(type, ' ', named('v'), " = ", start, ";\n");
      std::string sum;
      at_.for_each_point(pass, [&] {
        const std::string term = value(it.argument[0]);
        body += text_of("const ", type, ' ', named('s', pass), " = ",
                        sum.empty() ? term + ";\n" : joined(sum, term));
        sum = named('s', pass);
        ending += text_of("const ", type, ' ', named('r', pass), " = ", joined(named('u'), sum));
      });
      body +=
          text_of(type, ' ', named('t'), " = ", sum, ", ", named('u'), " = ", named('v'), ";\n");
      meeting += text_of("const ", type, ' ', named('x'), " = ", formula_name("exchange", it.dtype),
                         "(board, ", named('t'), ", distance);\n");
      if (kernel_.is_ordered()) {
        // Each partner's total comes before those of the nearer ones, which `y` gathers.
        body += text_of(type, ' ', named('y'), " = ", sum, ";\n");
        meeting += text_of("if (LOCAL_ID & distance) {\nif (LOCAL_ID & (distance - 1) & ",
                           at_.field(FieldKind::lane_mask), ") ", named('y'), " = ",
                           joined(named('x'), named('y')), "else ", named('y'), " = ", named('x'),
                           ";\n", named('u'), " = ", joined(named('v'), named('y')), named('t'),
                           " = ", joined(named('x'), named('t')), "} else ");
      } else {
        meeting +=
            text_of("if (LOCAL_ID & distance) ", named('u'), " = ", joined(named('u'), named('x')));
      }
      meeting += text_of(named('t'), " = ", joined(named('t'), named('x')));
      ending += text_of(named('v'), " = ", joined(named('v'), named('t')));
    });
    const std::string stores = stores_of(store.scope);
    const std::string total = at_.field(FieldKind::total, store.scope);
    const std::string step =
        text_of("const Index trip = first + lane;\nKEPT const bool live = active && trip < ", total,
                ";\n", body);
    std::string loop = text_of("for (Index first = 0; first < ", total, "; first += 1 << ",
                               at_.field(FieldKind::lane_bits), ") {\n");
    if (schedule_.looks_back) {
      // The chunk is read twice, the second time from the cache.
      loop = text_of("for (i32 step = 0; step < ", look_back_steps,
                     "; ++step) {\nconst Index first = begin + step * LARGEST_GROUP;\n");
      parent +=
          text_of(type, " own = ", named('v'), ";\nUNROLLED\n", loop, step,
                  "own = ", joined("own", named('t')), "}\n", named('v'), " = look_back(posts, ",
                  at_.field(FieldKind::stamp), ", board, ticket, ", at_.field(FieldKind::chunks),
                  ", own, ", named('v'), ");\nPRAGMA(unroll 1)\n");
    }
    parent += text_of(loop, step, "FOR_EACH_PARTNER(distance, ",
                      schedule_.looks_back ? "LARGEST_GROUP - 1" : at_.field(FieldKind::lane_mask),
                      ") {\n", meeting, "}\n", ending, "if (live) {\n", stores, "}\n}\n");
  }
};

}  // namespace

Source generate(const KernelIr& kernel, const Schedule& schedule, const GpuInfo& gpu) {
  return schedule.tiling ? generate_contraction(kernel, schedule, *schedule.tiling, gpu)
                         : Generator(kernel, schedule).run(gpu);
}

}  // namespace ndgpu::gpu
