// Writes the code of a kernel's values, reductions and stores.
#include "gpu/writer.hpp"

#include "core/dtype.hpp"
#include "core/error.hpp"

namespace ndgpu::gpu {
namespace {

std::string guarded(const std::string& condition, const std::string& statement) {
  return condition.empty() ? statement : text_of("if (", condition, ") ", statement);
}

std::string cast(const std::string& value, DType from, DType to) {
  if (to == bool_) return value + " != 0";
  if (is_half(from)) return text_of(formula_name("widen", from), '(', value, ')');
  // A GPU saturates a float that is out of range, where NumPy wraps it through a wider integer.
  if (is_inexact(from) && is_integer(to) && (itemsize(to) < 4 || to == uint32))
    return text_of('(', type_name(to), to == uint32 ? ")(i64)" : ")(i32)", value);
  if (!is_half(to)) return text_of('(', type_name(to), ')', value);
  return text_of(formula_name("narrow", to), from == float64 ? "(float_for_narrowing(" : "((",
                 value, "))");
}

}  // namespace

std::string Writer::parameters() const {
  std::string text;
  for (int buffer = 0; buffer < std::ssize(kernel_.buffers); ++buffer) {
    text += text_of(kernel_.writes(buffer) ? "" : "const ", "GLOBAL ",
                    type_name(buffer_dtype(buffer)), "* RESTRICT b", buffer, ", ");
  }
  return text;
}

/// The parts of a tiled contraction have no loop for its pass.
std::string& Writer::block_of(Mask loops) {
  const int scope = kernel_.scope_of(at_.looping(loops));
  return blocks_[schedule_.tiling && kernel_.scopes[scope].kind == ScopeKind::pass ? outer_scope
                                                                                   : scope];
}

/// Starts a block with its loads. The compiler will not move one up past the branch inside a
/// division or a sine, and would wait for each in turn.
void Writer::write_loads(int scope) {
  for (int number = 0; number < std::ssize(kernel_.values); ++number) {
    const Mask varies = kernel_.varies[number];
    if (kernel_.values[number].kind != ValueKind::load) continue;
    if (kernel_.scope_of(at_.looping(varies)) != scope) continue;
    // What all rows share comes from the cache, and would only take up registers.
    if (schedule_.holds_rows && (varies & kernel_.outer_loops()) == 0) continue;
    at_.for_each_point(varies, [&] { value(number); });
  }
}

std::string Writer::value(int number) {
  const Value& it = kernel_.values[number];
  const Mask varies = kernel_.varies[number];
  if (it.kind == ValueKind::scalar) return at_.scalar(it.source, it.dtype);
  if (it.kind == ValueKind::position) {
    value(it.argument[0]);
    return "(i64)" + at_.name('w', it.argument[0], varies);
  }
  if (it.kind == ValueKind::bundle) {
    const std::string first = value(it.argument[0]);
    return first + ", " + value(it.argument[1]);
  }
  std::string name = at_.name('v', number, varies);
  if (it.kind == ValueKind::reduce) {
    if (kernel_.is_scan(it.source)) return at_.name('r', number, varies | kernel_.pass_loops());
    if (!schedule_.tiling || kernel_.scopes[it.source].kind == ScopeKind::serial)
      write_scope(it.source);
    return name;
  }
  if (const auto known = variables_.find(name); known != variables_.end()) return known->second;
  const bool several = it.kind == ValueKind::snippet;
  const auto [same, fresh] = variables_.emplace(expression(it), name);
  if (fresh && several) {
    // Past the end of a loop the inputs are garbage, on which a user's code might never finish.
    block_of(varies) += text_of(snippet_name(it.snippet, "Results "), name, " = {0};\n",
                                guarded(at_.in_range(varies), name + " = " + same->first + ";\n"));
  } else if (fresh) {
    block_of(varies) += text_of(it.dtype == bool_ ? "KEPT const " : "const ", type_name(it.dtype),
                                ' ', name, " = ", same->first, ";\n");
  }
  return variables_.emplace(name, several ? text_of(same->second, ".out", it.source) : same->second)
      .first->second;
}

std::string Writer::function_of(const Value& fold) {
  return fold.op == Op::snippet ? snippet_name(fold.snippet, "call")
                                : formula_name(row_of(fold.op).name, fold.dtype);
}

std::string Writer::expression(const Value& it) {
  if (it.kind == ValueKind::index) return index(it.source);
  if (it.kind == ValueKind::load) return load(it.source);
  if (it.kind == ValueKind::gather) {
    // Past the end of a loop, a displacement from a pack is garbage.
    const std::string exists = at_.in_range(kernel_.varies[it.argument[0]]);
    const std::string by = value(it.argument[0]);
    return element(it.source,
                   exists.empty() ? " + " + by : text_of(" + (", exists, " ? ", by, " : 0)"));
  }
  if (it.kind == ValueKind::snippet)
    return text_of(function_of(it), '(', value(it.argument[0]), ')');
  if (const int loop = it.op == Op::first_of_pair ? pairing_loop(it.argument[0]) : none;
      loop != none) {
    // With one text, neighbours share what follows. A compiler will not share code that branches.
    int& copy = at_.copy_of(loop);
    const int own = std::exchange(copy, copy & ~1);
    std::string leader = value(it.argument[0]);
    copy = own;
    return leader;
  }
  const DType operand = kernel_.values[it.arguments().back()].dtype;
  if (it.kind == ValueKind::cast) return cast(value(it.argument[0]), operand, it.dtype);
  // Intel's GPU compiler (IGC 1.0.12504) crashes on `a | a` where `a` is a widened comparison.
  const bool is_or =
      it.op == Op::bitwise_or || it.op == Op::logical_or || (it.op == Op::add && operand == bool_);
  if (is_or) {
    std::string first = value(it.argument[0]);
    if (first == value(it.argument[1])) return first;
  }
  std::string text = it.op == Op::make_complex ? formula_name("make", it.dtype)
                                               : formula_name(row_of(it.op).name, operand);
  for (int i = 0; i < it.argument_count; ++i) text += (i == 0 ? "(" : ", ") + value(it.argument[i]);
  return text + ')';
}

int Writer::pairing_loop(int position) const {
  const Value& it = kernel_.values[position];
  if (it.kind == ValueKind::cast) return pairing_loop(it.argument[0]);
  return it.kind == ValueKind::index ? schedule_.operands[it.source].packed_loop : none;
}

/// Spelling out that a run is aligned lets the compiler share what its high bits decide, such as
/// a block of random numbers.
std::string Writer::index(int operand) {
  const OperandShape& shape = schedule_.operands[operand];
  if (shape.pack == 1) return at_.address(operand);
  int& copy = at_.copy_of(shape.packed_loop);
  const int place = copy % shape.pack;
  copy -= place;
  std::string text = text_of("(i64)((", at_.address(operand), ") >> ", log2_of(shape.pack), ") << ",
                             log2_of(shape.pack), " | ", place);
  copy += place;
  return text;
}

DType Writer::buffer_dtype(int buffer) const {
  return std::ranges::find(kernel_.operands, buffer, &KernelOperand::buffer)->dtype;
}

std::string Writer::element(int operand, const std::string& displacement) {
  const KernelOperand& it = kernel_.operands[operand];
  std::string buffer = text_of('b', it.buffer);
  if (it.dtype != buffer_dtype(it.buffer))
    buffer = text_of("((GLOBAL ", type_name(it.dtype), "*)", buffer, ')');
  return text_of(buffer, '[', at_.address(operand), displacement, ']');
}

std::string Writer::scatter(const Store& store) {
  const std::string displacement = value(store.displacement);
  const std::string term = value(store.value);
  const std::string by = " + " + displacement;
  return guarded(displacement + " != NO_ELEMENT",
                 schedule_.tallies ? text_of("TALLY((i32)(", at_.address(store.operand), by, "), ",
                                             at_.field(FieldKind::copy_bits), ", ", term, ");\n")
                 : static_cast<Op>(store.op) == Op::copy
                     ? text_of(element(store.operand, by), " = ", term, ";\n")
                     : text_of("scatter(&", element(store.operand, by), ", ", term, ");\n"));
}

std::string_view Writer::raw_type(int operand) const {
  return raw_type_of(schedule_.operands[operand].pack * itemsize(kernel_.operands[operand].dtype));
}

std::string Writer::declare_pack(int operand, const std::string& name) const {
  return text_of("PACK(", type_name(kernel_.operands[operand].dtype), ", ",
                 schedule_.operands[operand].pack, ", ", raw_type(operand), ") ", name, ";\n");
}

/// A pack may reach past the loop's end. It is aligned, so it stays inside the buffer.
std::string Writer::load(int operand) {
  const OperandShape& shape = schedule_.operands[operand];
  if (shape.pack == 1) return element(operand);
  int& copy = at_.copy_of(shape.packed_loop);
  const int place = copy % shape.pack;
  copy -= place;
  const std::string raw = text_of("*(const GLOBAL ", raw_type(operand), "*)&", element(operand));
  const auto [same, fresh] = variables_.emplace(raw, at_.name('k', operand, shape.moves));
  const std::string& pack = same->second;
  if (fresh)
    block_of(shape.moves) += text_of(declare_pack(operand, pack), pack, ".raw = ", raw, ";\n");
  copy += place;
  return text_of(pack, ".at[", place, ']');
}

std::string Writer::stores_of(int scope) {
  const Mask loops = kernel_.outer_loops() | kernel_.scopes[scope].loops;
  std::string text;
  for (const Store& store : kernel_.stores) {
    if (store.scope != scope) continue;
    const OperandShape& shape = schedule_.operands[store.operand];
    const auto single = [&] {
      return guarded(at_.in_range(loops),
                     store.displacement != none
                         ? scatter(store)
                         : text_of(element(store.operand), " = ", value(store.value), ";\n"));
    };
    at_.for_each_point(loops, [&] {
      if (shape.pack == 1) {
        text += single();
        return;
      }
      int& copy = at_.copy_of(shape.packed_loop);
      if (copy % shape.pack != 0) return;
      const std::string start = element(store.operand);
      std::string whole = declare_pack(store.operand, "pack");
      std::string singles;
      for (int place = 0; place < shape.pack; ++place, ++copy) {
        whole += text_of("pack.at[", place, "] = ", value(store.value), ";\n");
        singles += single();
      }
      --copy;
      const std::string fits = at_.in_range(loops);
      whole = text_of("{\n", whole, "*(GLOBAL ", raw_type(store.operand), "*)&", start,
                      " = pack.raw;\n}\n");
      text += guarded(fits, whole);
      if (!fits.empty() && !schedule_.holds_rows) text += text_of("else {\n", singles, "}\n");
    });
  }
  return text;
}

DType Writer::position_dtype(const Value& fold) const {
  return kernel_.values[fold.argument[2]].kind == ValueKind::index ? at_.index_dtype() : int64;
}

/// The statement that takes one more candidate into a reduction.
std::string Writer::accumulate(int fold, const std::string& candidate,
                               const std::string& position) {
  const Value& it = kernel_.values[fold];
  const std::string total = at_.name('v', fold, kernel_.varies[fold]);
  const std::string formula = function_of(it);
  if (!is_ranking(it.op))
    return text_of(total, " = ", formula, '(', total, ", ", candidate, ");\n");
  const std::string winner = at_.name('w', fold, kernel_.varies[fold]);
  return text_of("{\nconst ", type_name(it.dtype), " x = ", candidate, ";\nconst ",
                 type_name(position_dtype(it)), " at = ", position, ";\n", "if (OVERTAKES(",
                 formula, ", x, at, ", total, ", ", winner, ")) { ", total, " = x; ", winner,
                 " = at; }\n}\n");
}

void Writer::write_scope(int scope) {
  if (contains(written_scopes_, scope)) return;
  written_scopes_ |= bit(scope);
  const Mask loops = kernel_.scopes[scope].loops;
  const bool is_pass = kernel_.scopes[scope].kind == ScopeKind::pass;
  const std::vector<int> folds = kernel_.reductions(scope);
  const Mask around = is_pass ? kernel_.outer_loops() : kernel_.varies[folds.front()];
  std::string& parent = block_of(around);
  const auto for_each_fold = [&](Mask points, const auto& write) {
    at_.for_each_point(points, [&] {
      for (const int fold : folds) write(fold, kernel_.values[fold]);
    });
  };

  for_each_fold(around, [&](int fold, const Value& it) {
    parent += text_of(type_name(it.dtype), ' ', at_.name('v', fold, around), " = ",
                      value(it.argument[1]), ";\n");
    if (!is_ranking(it.op)) return;
    const DType dtype = position_dtype(it);
    parent += text_of(type_name(dtype), ' ', at_.name('w', fold, around),
                      dtype == int32 ? " = 0x7fffffff;\n" : " = 0x7fffffffffffffff;\n");
  });
  const bool counted = at_.looping(loops) != 0;
  std::string& body = counted ? blocks_[scope] : parent;
  if (counted) {
    body += at_.positions(scope, text_of("trip", scope));
    write_loads(scope);
  }
  for_each_fold(around | loops, [&](int fold, const Value& it) {
    if (const Value& term = kernel_.values[it.argument[0]]; term.kind == ValueKind::product) {
      const std::string total = at_.name('v', fold, around);
      const std::string first = value(term.argument[0]);
      const std::string second = value(term.argument[1]);
      body +=
          guarded(at_.in_range(loops), text_of(total, " = ", formula_name("multiply_add", it.dtype),
                                               '(', first, ", ", second, ", ", total, ");\n"));
      return;
    }
    const std::string candidate = value(it.argument[0]);
    const std::string position = is_ranking(it.op) ? value(it.argument[2]) : "";
    body += guarded(at_.in_range(loops), accumulate(fold, candidate, position));
  });
  const std::string stores = stores_of(scope);
  parent += counted ? text_of(is_pass ? open_pass(scope) : open_serial(scope), body, stores, "}\n")
                    : stores;
  if (!is_pass || folds.empty()) return;

  parent += text_of("FOR_EACH_PARTNER(distance, ", at_.field(FieldKind::lane_mask), ") {\n");
  for_each_fold(around, [&](int fold, const Value& it) {
    const auto exchanged = [&](char prefix, DType dtype) {
      return text_of(formula_name("exchange", dtype), "(board, ", at_.name(prefix, fold, around),
                     ", distance)");
    };
    parent += accumulate(fold, exchanged('v', it.dtype),
                         is_ranking(it.op) ? exchanged('w', position_dtype(it)) : "");
  });
  parent += "}\n";
}

std::string Writer::open_serial(int scope) {
  const std::string trip = text_of("trip", scope);
  return text_of("for (Index ", trip, " = 0; ", trip, " < ", at_.field(FieldKind::total, scope),
                 "; ++", trip, ") {\n");
}

/// Counting steps, rather than testing the position, lets the compiler unroll the loop and start
/// several steps' loads together.
std::string Writer::open_pass(int scope) {
  std::string first = "0";
  std::string end = at_.field(FieldKind::total, scope);
  if (kernel_.chunked) {
    const std::string share = at_.field(FieldKind::share, scope);
    first = text_of(at_.position(0), " * ", share);
    end = text_of("min(", first, " + ", share, ", ", end, ')');
  }
  const std::string bits = at_.field(FieldKind::lane_bits);
  const bool light = code_size(kernel_, schedule_, kernel_.scopes[scope].loops) <= 64;
  return text_of("const Index first", scope, " = ", first, " + lane;\n", "const Index steps", scope,
                 " = active ? ((", end, " - 1 - first", scope, ") >> ", bits, ") + 1 : 0;\n",
                 "PRAGMA(unroll ", light ? 4 : 1, ")\n", "for (Index step = 0; step < steps", scope,
                 "; ++step) {\n", "const Index trip", scope, " = first", scope, " + (step << ",
                 bits, ");\n");
}

Source complete_source(const KernelIr& kernel, const Schedule& schedule,
                       const std::set<Field>& fields, const GpuInfo& gpu, const std::string& code) {
  Source source{prelude(needs_of(kernel, schedule), gpu), {fields.begin(), fields.end()}};
  source.text +=
      text_of("\ntypedef ", schedule.wide ? "i64" : "i32", " Index;\ntypedef struct {\n");
  for (const Field& field : fields) {
    source.text += text_of(type_name(field.dtype), ' ', field.name(), ";\n");
  }
  source.text += "} Arguments;\n\n" + code;
  return source;
}

}  // namespace ndgpu::gpu
