// Prints a serial span: a loop over the active lanes, around scalar code in which register N is `qN`. Values go in and
// out through the arrays `aN`.
#include "jit/emit.h"

static bool contains(IndexList list, uint32_t value) {
  EACH (item, list)
    if (*item == value) return true;
  return false;
}

static void declare_array(Emitter *emitter, uint32_t index, const char *start) {
  IrClass class = emitter->plan->program->code.registers.items[index];
  if (class == CLASS_PREDICATE) PRINT("  Mask a%u = %s;\n", index, start);
  else PRINT("  LANE_ARRAY(%d) a%u = {%s}; IN_MEMORY(a%u);\n", class == CLASS_B64 ? 64 : 32, index, start, index);
}

// Everything that comes in or goes out varying gets an array. The results keep their old values in inactive lanes.
static void declare_arrays(Emitter *emitter, const Span *span, IndexList inputs) {
  const PlanRegister *registers = emitter->plan->registers;
  EACH (r, inputs)
    if (!registers[*r].value->uniform) declare_array(emitter, *r, emit_vector(emitter, registers[*r].value));
  EACH (r, span->results)
    if (!contains(inputs, *r)) declare_array(emitter, *r, emit_vector(emitter, registers[*r].pattern.base));
  EACH (exit, span->exits) PRINT("  Mask to%u = 0;\n", *exit);
}

static void begin_thread(Emitter *emitter, const Span *span, IndexList inputs) {
  const IrProgram *program = emitter->plan->program;
  bool *declared = NEW(&emitter->scratch, bool, program->code.registers.count);
  EACH (r, inputs) {
    const Node *value = emitter->plan->registers[*r].value;
    declared[*r] = true;
    PRINT("    %s q%u = %s;\n", emit_type(value->key.class, true), *r,
          value->uniform                        ? emit_scalar(emitter, value)
          : value->key.class == CLASS_PREDICATE ? TEXT("-(a%u >> lane & 1)", *r)
                                                : TEXT("a%u.lane[lane]", *r));
  }
  for (uint32_t pc = program->code.blocks.items[span->first].first; pc < program->code.blocks.items[span->end].first;
       pc++)
    for (uint32_t r = 0; r < program->instructions[pc].result_count; r++) {
      const IrOperand *result = &program->instructions[pc].operands[r];
      if (!declared[result->index]) PRINT("    %s q%u;\n", emit_type(result->class, true), result->index);
      declared[result->index] = true;
    }
}

static void end_thread(Emitter *emitter, const Span *span, uint32_t exit) {
  const IrFunction *code = &emitter->plan->program->code;
  PRINT("  out%u_%u:\n    to%u |= 1u << lane;\n", span->first, exit, exit);
  EACH (r, span->results) {
    if (!contains(code->blocks.items[exit].live, *r)) continue;
    if (code->registers.items[*r] == CLASS_PREDICATE)
      PRINT("    a%1$u = (a%1$u & ~(1u << lane)) | (q%1$u & 1u << lane);\n", *r);
    else PRINT("    a%1$u.lane[lane] = q%1$u;\n", *r);
  }
  PRINT("    continue;\n");
}

void emit_serial(Emitter *emitter, const Span *span) {
  Plan *plan = emitter->plan;
  IndexList inputs = plan->program->code.blocks.items[span->first].live;
  PRINT("  {\n");
  declare_arrays(emitter, span, inputs);
  const IrBlock *blocks = plan->program->code.blocks.items;
  // The windows are copied before the span, so that the compiler can fold them into the addresses.
  for (const IrInstruction *i = blocks[span->first].code.items; i < blocks[span->end].code.items; i++)
    if (ir_is_access(i->op)) PRINT("  const Window window%u = %s;\n", i->site, emit_serial_window(emitter, i));
  PRINT("  EACH_BIT (lane, m) {\n");
  begin_thread(emitter, span, inputs);
  for (uint32_t b = span->first; b < span->end; b++) emit_serial_block(emitter, span, b);
  EACH (exit, span->exits) end_thread(emitter, span, *exit);
  PRINT("  }\n");
  EACH (r, span->results)
    PRINT("  r%1$u_0 = a%1$u%2$s;\n", *r, plan->program->code.registers.items[*r] == CLASS_PREDICATE ? "" : ".whole");
  uint32_t next = flow_after_span(plan, span);
  EACH (exit, span->exits)
    if (*exit != next && *exit != plan->program->exit) PRINT("  w%1$u |= to%1$u;\n", *exit);
  PRINT("  m = %s;\n  goto b%u;\n  }\n", contains(span->exits, next) ? TEXT("to%u", next) : "0", next);
}
