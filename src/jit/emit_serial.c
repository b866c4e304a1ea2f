// Prints a serial span: a loop over the active lanes, around scalar code in which register N is `qN`. Values go in and
// out through the arrays `aN`.
#include "jit/emit.h"

static bool contains(IndexList list, uint32_t value) {
  EACH (item, list)
    if (*item == value) return true;
  return false;
}

// An operand with whatever NaN it holds.
static const char *raw(Emitter *emitter, const IrOperand *source) {
  if (source->kind == OPERAND_REGISTER) return TEXT("q%u", source->index);
  return emit_scalar(emitter, node_constant(&emitter->plan->nodes, source->class, source->value));
}

static const char *operand(Emitter *emitter, const IrOperand *source) {
  bool inexact = source->kind == OPERAND_REGISTER && emitter->plan->registers[source->index].raw_nan;
  return inexact ? TEXT("isa_uniform_canonical_nan(%s, 0)", raw(emitter, source)) : raw(emitter, source);
}

// Branches to the access in `window` if the address is inside it.
static void access_within(Emitter *emitter, const IrInstruction *instruction, const char *window) {
  uint32_t size = mode_size(instruction->mode);
  PRINT("      if (LIKELY(jit_holds(%s, address, %u))) {\n", window, ir_access_bytes(instruction));
  for (uint32_t e = 0; e < ir_access_count(instruction); e++) {
    const char *host = TEXT("jit_host(%s, address) + %u", window, e * size);
    if (instruction->op == OP_LOAD)
      PRINT("        q%u = isa_read(%s, %u);\n", instruction->operands[e].index, host, size);
    else PRINT("        isa_write(%s, %s, %u);\n", host, operand(emitter, &ir_sources(instruction)[1 + e]), size);
  }
  PRINT("      } else\n");
}

static void access_slowly_alone(Emitter *emitter, const IrInstruction *instruction) {
  const char *element = mode_size(instruction->mode) == 8 ? "b64[lane]" : "b32[lane]";
  PRINT("      {\n        frame->transfer->address[lane] = address;\n");
  for (uint32_t s = 1; s < instruction->source_count; s++)
    PRINT("        frame->transfer->value[%u].%s = %s;\n", s - 1, element,
          operand(emitter, &ir_sources(instruction)[s]));
  PRINT("        jit_slowly(frame, warp, %u, 1u << lane);\n", emitter->pc);
  for (uint32_t r = 0; r < instruction->result_count; r++)
    PRINT("        q%u = frame->transfer->value[%u].%s;\n", instruction->operands[r].index, r, element);
  PRINT("      }\n");
}

// Each site's window is copied before the span, so that the compiler can fold it into the addresses.
static void access(Emitter *emitter, const IrInstruction *instruction) {
  const IrOperand *base = ir_sources(instruction);
  PRINT("    { uint64_t address = (%s)(%s + %#lxul);\n", emit_type(base->class, true), operand(emitter, base),
        instruction->offset);
  access_within(emitter, instruction, TEXT("window%u", instruction->site));
  if (base->class == CLASS_B64) access_within(emitter, instruction, TEXT("frame->windows[%u]", instruction->site));
  access_slowly_alone(emitter, instruction);
  PRINT("    }\n");
}

static const char *value_of(Emitter *emitter, const IrInstruction *instruction) {
  Plan *plan = emitter->plan;
  if (instruction->op >= OP_PURE_COUNT) {
    Pattern pattern = plan_result(plan, instruction);
    const Node *value = pattern_value(&plan->nodes, &pattern);
    return value->uniform ? emit_scalar(emitter, value) : TEXT("(%s)[lane]", emit_vector(emitter, value));
  }
  const char *text = TEXT("isa_uniform_%s(", ir_operations[instruction->op].name);
  bool ignores_nan = nan_is_ignored_by(plan, instruction);
  for (uint32_t s = 0; s < instruction->source_count; s++)
    text = TEXT("%s%s, ", text, (ignores_nan ? raw : operand)(emitter, &ir_sources(instruction)[s]));
  return TEXT("%s%#x)", text, nan_mode(plan, instruction));
}

static void block_of(Emitter *emitter, const Span *span, uint32_t index) {
  const IrBlock *block = &emitter->plan->program->code.blocks.items[index];
  PRINT("  s%u:;\n", index);
  emitter->pc = block->first;
  EACH (instruction, block->code) {
    if (ir_is_access(instruction->op)) access(emitter, instruction);
    else if (instruction->result_count)
      PRINT("    q%u = %s;\n", instruction->operands->index, value_of(emitter, instruction));
    else if (instruction->op == OP_LOOP)
      PRINT("    if (UNLIKELY(*stop)) return jit_leave(frame, JIT_STOPPED, %u, 1u << lane);\n", emitter->pc);
    emitter->pc++;
  }
  for (uint32_t s = 0; s < ir_successor_count(block); s++) {
    if (s + 1 < ir_successor_count(block)) PRINT("    if (%s) ", operand(emitter, ir_sources(ir_terminator(block))));
    else PRINT("    ");
    if (block->next[s] < span->end) PRINT("goto s%u;\n", block->next[s]);
    else PRINT("goto out%u_%u;\n", span->first, block->next[s]);
  }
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
  for (const IrInstruction *i = blocks[span->first].code.items; i < blocks[span->end].code.items; i++)
    if (ir_is_access(i->op))
      PRINT("  const Window window%u = %s;\n", i->site,
            ir_sources(i)->class == CLASS_B64 ? TEXT("frame->windows[%u]", i->site)
                                              : "{0, frame->shared_limit, shared}");
  PRINT("  EACH_BIT (lane, m) {\n");
  begin_thread(emitter, span, inputs);
  for (uint32_t b = span->first; b < span->end; b++) block_of(emitter, span, b);
  EACH (exit, span->exits) end_thread(emitter, span, *exit);
  PRINT("  }\n");
  EACH (r, span->results)
    PRINT("  r%1$u_0 = a%1$u%2$s;\n", *r, plan->program->code.registers.items[*r] == CLASS_PREDICATE ? "" : ".whole");
  uint32_t next = flow_after_span(plan, span);
  EACH (exit, span->exits)
    if (*exit != next && *exit != plan->program->exit) PRINT("  w%1$u |= to%1$u;\n", *exit);
  PRINT("  m = %s;\n  goto b%u;\n  }\n", contains(span->exits, next) ? TEXT("to%u", next) : "0", next);
}
