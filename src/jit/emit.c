// Prints a kernel's control flow, and the instructions in which lanes or warps meet.
#include "jit/emit.h"

#include <stdlib.h>

#include "jit/frame.h"

static const IrBlock *block_at(const Emitter *emitter, uint32_t index) {
  return &emitter->plan->program->code.blocks.items[index];
}

static const char *parked_lanes(Emitter *emitter) {
  const char *text = "0";
  EACH (parked, emitter->plan->blocks[emitter->block].parked) text = TEXT("%s | w%u", text, *parked);
  return text;
}

// Leaves the warp to the interpreter, at the current instruction, if `condition` holds.
static void hand_over(Emitter *emitter, const char *condition) {
  Plan *plan = emitter->plan;
  IndexList parked = plan->blocks[emitter->block].parked;
  PRINT("  if (UNLIKELY(%s)) {\n", condition);
  Arena scratch = {0};
  IndexList live = keep_live_at(plan->program, &scratch, emitter->block, emitter->pc);
  EACH (r, live)
    if (!plan_blends(plan, *r)) emit_copy(emitter, *r, SAVE_SPILLED);
  arena_free(&scratch);
  for (uint32_t r = 0; parked.count && r < plan->program->code.registers.count; r++)
    if (plan_blends(plan, r)) emit_copy(emitter, r, SAVE_SPILLED);
  for (uint32_t p = 0; p < parked.count; p++)
    PRINT("    AT(Mask, frame->spilled, %u) = w%u;\n", 4 * p, parked.items[p]);
  PRINT("    return jit_leave(frame, JIT_HANDED_OVER, %u, m);\n  }\n", emitter->pc);
}

static void emit_collective(Emitter *emitter, const IrInstruction *instruction, bool *all_checked) {
  const IrOperand *members = &ir_sources(instruction)[instruction->source_count - 1];
  const char *members_text = emit_source_vector(emitter, instruction, instruction->source_count - 1U);
  if (emitter->plan->blocks[emitter->block].parked.count && !*all_checked)
    hand_over(emitter, TEXT("isa_missing_members(%s, m, %s)", members_text, parked_lanes(emitter)));
  Pattern pattern = plan_operand(emitter->plan, members);
  *all_checked |= pattern_is_uniform(&pattern) && node_is(pattern.base, ALL_LANES);
  if (instruction->op == OP_WARP_SYNC) return;
  const char *first = emit_source_vector(emitter, instruction, 0);
  bool uniform = plan_result_is_uniform(emitter->plan, instruction, 0);
  if (instruction->op == OP_SHUFFLE) {
    PRINT("  {\n  Mask in_range;\n  u32x32 x = isa_shuffle(%s, %s, %s, m, &in_range, %#x);\n", first,
          emit_source_vector(emitter, instruction, 1), emit_source_vector(emitter, instruction, 2), instruction->mode);
    emit_set(emitter, &instruction->operands[0], uniform ? "x[0]" : "x", uniform);
    emit_set(emitter, &instruction->operands[1], "in_range", false);
    PRINT("  }\n");
  } else if (mode_variant(instruction->mode) == VOTE_BALLOT) {
    emit_set(emitter, instruction->operands, TEXT("isa_ballot(%s, %s, m)%s", first, members_text, uniform ? "[0]" : ""),
             uniform);
  } else {
    emit_set(emitter, instruction->operands, TEXT("isa_vote(%s, %s, m, %#x)", first, members_text, instruction->mode),
             uniform);
  }
}

static void emit_service(Emitter *emitter, const IrInstruction *instruction) {
  emit_transfer(emitter, instruction, 0);
  PRINT("  jit_slowly(frame, warp, %u, m);\n", emitter->pc);
  if (!instruction->result_count) return;
  bool uniform = plan_result_is_uniform(emitter->plan, instruction, 0);
  emit_set(emitter, instruction->operands, emit_transferred(emitter, 0, instruction->operands->class, uniform),
           uniform);
}

static void emit_instruction(Emitter *emitter, const IrInstruction *instruction, bool *members_checked) {
  IrOp op = instruction->op;
  if (op < OP_PURE_COUNT || op == OP_PARAMETER || op == OP_SPECIAL) emit_pure(emitter, instruction);
  else if (ir_is_access(op)) emit_access(emitter, instruction);
  else if (ir_is_collective(op)) emit_collective(emitter, instruction, members_checked);
  else if (op == OP_SERVICE) emit_service(emitter, instruction);
  else if (op == OP_FENCE) PRINT("  isa_fence(%#x);\n", instruction->mode);
  else if (op == OP_ACTIVE_MASK) emit_set(emitter, instruction->operands, "m", true);
  else if (op == OP_BARRIER_RESULT)
    emit_set(emitter, instruction->operands,
             TEXT("isa_barrier_result(frame->votes[warp], frame->voters[warp], %#x)", instruction->mode), true);
}

// Sends the lanes in `taken` to one block and the rest to another, and goes to the first block that may have lanes.
static void send(Emitter *emitter, const char *taken, uint32_t first_target, uint32_t second_target) {
  uint32_t exit = emitter->plan->program->exit,
           next = flow_next(emitter->plan, emitter->block, first_target, second_target);
  if (first_target == second_target) {
    if (first_target != next && first_target != exit) PRINT(" w%u |= m;", first_target);
    if (first_target != next) PRINT(" m = 0;");
  } else {
    PRINT(" Mask taken = m & %s, others = m ^ taken;", taken);
    if (first_target != next && first_target != exit) PRINT(" w%u |= taken;", first_target);
    if (second_target != next && second_target != exit) PRINT(" w%u |= others;", second_target);
    PRINT(" m = %s;", first_target == next ? "taken" : second_target == next ? "others" : "0");
  }
  PRINT(" goto b%u; }\n", next);
}

static void go(Emitter *emitter, const char *prefix, uint32_t target) {
  PRINT("  %s{", prefix);
  send(emitter, NULL, target, target);
}

static void suspend(Emitter *emitter) {
  EACH (r, emitter->plan->blocks[emitter->block].dirty) emit_copy(emitter, *r, SAVE_KEPT);
  PRINT("    frame->warps[warp] = (JitWarp){%u, m};\n", emitter->block + 1);
}

static void emit_barrier(Emitter *emitter, const IrInstruction *barrier) {
  suspend(emitter);
  const IrOperand *sources = ir_sources(barrier);
  if (barrier->mode == BARRIER_SYNC && sources[0].kind == OPERAND_CONSTANT && sources[1].kind == OPERAND_CONSTANT &&
      !sources[0].value && !sources[1].value) {
    PRINT("  return JIT_ARRIVED;\n");
    return;
  }
  PRINT("  frame->barrier = (%s)[first_lane(m)];\n", emit_source_vector(emitter, barrier, 0));
  PRINT("  frame->threads = (%s)[first_lane(m)];\n", emit_source_vector(emitter, barrier, 1));
  PRINT("  frame->barrier_votes = %s;\n", emit_source_vector(emitter, barrier, 2));
  PRINT("  return jit_leave(frame, JIT_BARRIER, %u, m);\n", emitter->pc);
}

static void emit_back_edge(Emitter *emitter, const IrInstruction *loop, uint32_t head) {
  if (loop->mode & MODE_ORDERED) {
    PRINT("  isa_order();\n  if (UNLIKELY(isa_spin_gives_way(&frame->spins[warp], m))) {\n");
    if (emitter->plan->blocks[emitter->block].parked.count) hand_over(emitter, parked_lanes(emitter));
    suspend(emitter);
    PRINT("    return JIT_SPINNING;\n  }\n");
  } else {
    PRINT("  if (UNLIKELY(*stop)) return jit_leave(frame, JIT_STOPPED, %u, m);\n", emitter->pc);
  }
  PRINT("  goto b%u;\n", head);
}

static void emit_terminator(Emitter *emitter, const IrBlock *block, uint32_t weight) {
  const IrInstruction *last = ir_terminator(block);
  const PlanBlock *own = &emitter->plan->blocks[emitter->block];
  if (last->op == OP_CALL) {
    hand_over(emitter, "true");
    return;
  }
  if (last->op == OP_BARRIER && own->parked.count) hand_over(emitter, parked_lanes(emitter));
  if (emitter->counts && weight)
    PRINT("  frame->counts.warps += %1$u;\n  frame->counts.threads += %1$uul * lane_count(m);\n", weight);
  if (last->op == OP_BARRIER) emit_barrier(emitter, last);
  else if (last->op == OP_LOOP) emit_back_edge(emitter, last, block->next[0]);
  else if (last->op == OP_JUMP) go(emitter, "", block->next[0]);
  else if (own->diverges) {
    PRINT("  {");
    send(emitter, emit_source_vector(emitter, last, 0), block->next[0], block->next[1]);
  } else {
    go(emitter, TEXT("if (%s) ", emit_source_vector(emitter, last, 0)), block->next[0]);
    go(emitter, "", block->next[1]);
  }
}

static void emit_block(Emitter *emitter, uint32_t index) {
  const IrBlock *block = block_at(emitter, index);
  const PlanBlock *own = &emitter->plan->blocks[index];
  emitter->block = index;
  plan_enter_block(emitter->plan, index);
  PRINT("b%u:; // PTX line %u\n", index, block->code.items->line);
  if (own->waited_at) PRINT("  m |= w%1$u;\n  w%1$u = 0;\n", index);
  if (own->full) PRINT("  m = ALL_LANES;\n");
  else if (own->probed) go(emitter, "if (!m) ", emitter->plan->program->exit);
  if (own->span) {
    emit_serial(emitter, own->span);
    return;
  }
  uint32_t weight = 0;
  bool members_checked = false;
  for (uint32_t i = 0; i < block->code.count; i++) {
    emitter->pc = block->first + i;
    weight += block->code.items[i].weight;
    emit_instruction(emitter, &block->code.items[i], &members_checked);
  }
  emit_terminator(emitter, block, weight);
}

static void emit_prologue(Emitter *emitter) {
  Plan *plan = emitter->plan;
  const IrProgram *program = plan->program;
  PRINT("  const char *table = tables + (size_t)warp * table_size;\n  char *own = kept + (size_t)warp * %u;\n"
        "  const volatile bool *stop = frame->stop;\n  Mask m = frame->warps[warp].lanes;\n",
        plan->kept_size);
  for (uint32_t r = 0; r < program->code.registers.count; r++) {
    Pattern *pattern = &plan->registers[r].pattern;
    for (uint32_t c = 0; pattern->base && c <= pattern->term_count; c++) {
      const Node *held = *pattern_component(pattern, c);
      if (node_is_variable(held)) PRINT("  %s r%u_%u;\n", emit_type(held->key.class, held->uniform), r, c);
    }
  }
  for (uint32_t b = program->entry; b < program->exit; b++)
    if (plan->blocks[b].waited_at) PRINT("  Mask w%u = 0;\n", b);
  PRINT("  switch (frame->warps[warp].resume) {\n  case 0: break;\n");
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = block_at(emitter, b);
    if (!flow_suspends(ir_terminator(block))) continue;
    PRINT("  case %u:\n", b + 1);
    EACH (r, block_at(emitter, block->next[0])->live) emit_copy(emitter, *r, RESTORE_KEPT);
    PRINT("    goto b%u;\n", block->next[0]);
  }
  PRINT("  default: __builtin_unreachable();\n  }\n");
}

Emitted emit_kernel(Plan *plan, const Layout *layouts, bool counts) {
  Emitter *emitter = &(Emitter){plan, layouts, counts};
  const IrProgram *program = plan->program;
  emitter->out = open_memstream(&emitter->emitted.text, &emitter->emitted.size);
  if (!emitter->out) return emitter->emitted;
  PRINT("// A kernel for blocks of %u x %u x %u threads, written by Heddle.\n#include \"jit/kernel.h\"\n\n"
        "static const size_t table_size;\n\nRUN_KERNEL {\n",
        plan->nodes.shape[0], plan->nodes.shape[1], plan->nodes.shape[2]);
  emit_prologue(emitter);
  for (uint32_t b = program->entry; b < program->exit; b = plan_next_block(plan, b)) emit_block(emitter, b);
  PRINT("b%u:\n  return JIT_EXITED;\n}\n\nstatic const size_t table_size = %u;\n", program->exit,
        emitter->emitted.table_size);
  fclose(emitter->out);
  arena_free(&emitter->scratch);
  return emitter->emitted;
}
