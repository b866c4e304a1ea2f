// Finds each register's pattern. Every pass starts afresh from what is known not to hold, until nothing more is learnt.
#include "jit/plan.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PASSES = 40 };

Pattern plan_operand(Plan *plan, const IrOperand *operand) {
  Nodes *nodes = &plan->nodes;
  if (operand->kind == OPERAND_CONSTANT) return (Pattern){node_constant(nodes, operand->class, operand->value)};
  const PlanRegister *own = &plan->registers[operand->index];
  if (!own->raw_nan) return own->pattern;
  return pattern_apply(nodes, OP_canonical_nan, 0, &own->pattern);
}

Pattern plan_result(Plan *plan, const IrInstruction *instruction) {
  Nodes *nodes = &plan->nodes;
  if (instruction->op == OP_PARAMETER)
    return (Pattern){node_parameter(nodes, (uint32_t)instruction->offset, instruction->mode)};
  if (instruction->op == OP_SPECIAL) return pattern_of(nodes, node_special(nodes, (IrSpecial)instruction->offset));
  if (instruction->op >= OP_PURE_COUNT) return (Pattern){0};
  Pattern sources[IR_MOST_SOURCES];
  bool ignores_nan = nan_is_ignored_by(plan, instruction);
  for (uint32_t s = 0; s < instruction->source_count; s++) {
    const IrOperand *source = &ir_sources(instruction)[s];
    bool as_it_is = ignores_nan && source->kind == OPERAND_REGISTER;
    sources[s] = as_it_is ? plan->registers[source->index].pattern : plan_operand(plan, source);
  }
  return pattern_apply(nodes, instruction->op, nan_mode(plan, instruction), sources);
}

static bool source_is_uniform(Plan *plan, const IrInstruction *instruction, uint32_t index) {
  Pattern pattern = plan_operand(plan, &ir_sources(instruction)[index]);
  return pattern_is_uniform(&pattern);
}

bool plan_result_is_uniform(Plan *plan, const IrInstruction *instruction, uint32_t index) {
  Mode space = instruction->mode & MODE_SPACE;
  switch (instruction->op) {
  case OP_ACTIVE_MASK:
  case OP_BARRIER_RESULT: return true;
  case OP_SERVICE: return instruction->offset != SERVICE_PRINT;
  case OP_VOTE: return source_is_uniform(plan, instruction, 1);
  case OP_LOAD: // one local address is a different place for each lane
    return source_is_uniform(plan, instruction, 0) && space != SPACE_LOCAL &&
           (space != SPACE_GENERIC || !plan->program->local_escapes);
  case OP_SHUFFLE:
    return index == 0 && mode_variant(instruction->mode) == SHUFFLE_INDEX && source_is_uniform(plan, instruction, 1) &&
           source_is_uniform(plan, instruction, 2) &&
           node_is(plan_operand(plan, &ir_sources(instruction)[2]).base, WARP_SIZE - 1);
  default: return false;
  }
}

void plan_enter_block(Plan *plan, uint32_t block) {
  plan->stamp++;
  EACH (parked, plan->blocks[block].parked)
    EACH (index, plan->program->code.blocks.items[*parked].live) plan->needed_by_parked[*index] = plan->stamp;
}

typedef struct {
  Plan *plan;
  IndexList unlike; // registers whose definitions have unlike patterns
  bool fewer_zeros, changed;
} Pass;

// Replaces what the kernel computes by the register's variables. A value known beforehand needs none.
static Pattern hold(Plan *plan, uint32_t index, Pattern pattern) {
  PlanRegister *own = &plan->registers[index];
  for (uint32_t c = 0; c <= pattern.term_count; c++) {
    const Node **part = pattern_component(&pattern, c), *node = *part;
    bool once = own->definitions == 1;
    if (once && node->fixed && (!node->fixed->by_parameter || !node->uniform)) *part = node->fixed;
    else
      *part = node_variable(&plan->nodes, node->key.class, index * PATTERN_COMPONENTS + c, node->uniform,
                            once ? node->zeros : own->zeros[c], once ? node->fixed : NULL);
  }
  return pattern;
}

static void define(Pass *pass, const IrOperand *target, Pattern pattern) {
  Plan *plan = pass->plan;
  PlanRegister *own = &plan->registers[target->index];
  bool never_changes = own->definitions == 1 && pattern_value(&plan->nodes, &pattern)->fixed;
  if (!own->varying && plan_blends(plan, target->index) && !never_changes) {
    own->varying = true;
    pass->changed = true;
  }
  if (own->varying) {
    own->pattern =
        (Pattern){node_variable(&plan->nodes, target->class, target->index * PATTERN_COMPONENTS, false, 0, NULL)};
    return;
  }
  bool first = !own->pattern.base;
  if (!first && !pattern_alike(&own->pattern, &pattern)) PUSH(&plan->arena, pass->unlike, target->index);
  for (uint32_t c = 0; own->definitions > 1 && c <= pattern.term_count; c++) {
    uint32_t zeros = (*pattern_component(&pattern, c))->zeros;
    pass->fewer_zeros |= !first && zeros < own->zeros[c];
    own->zeros[c] = (uint8_t)LESSER(zeros, own->zeros[c]);
  }
  if (first) own->pattern = hold(plan, target->index, pattern);
}

static void visit(Pass *pass, const IrInstruction *instruction) {
  Plan *plan = pass->plan;
  Pattern results[MEMORY_MOST_ELEMENTS];
  for (uint32_t r = 0; r < instruction->result_count; r++) {
    const IrOperand *target = &instruction->operands[r];
    results[r] = plan_result(plan, instruction);
    if (!results[r].base)
      results[r].base = node_variable(&plan->nodes, target->class, target->index * PATTERN_COMPONENTS,
                                      plan_result_is_uniform(plan, instruction, r), 0, NULL);
  }
  for (uint32_t r = 0; r < instruction->result_count; r++) define(pass, &instruction->operands[r], results[r]);
}

// Returns whether another pass is needed.
static bool run_pass(Plan *plan, bool give_up) {
  const IrProgram *program = plan->program;
  Pass pass = {plan};
  for (uint32_t r = 0; r < program->code.registers.count; r++) {
    plan->registers[r].pattern = (Pattern){0};
    plan->registers[r].varying |= give_up && plan->registers[r].definitions > 1;
  }
  for (uint32_t b = program->entry; b < program->exit; b++) {
    const IrBlock *block = &program->code.blocks.items[b];
    plan_enter_block(plan, b);
    EACH (instruction, block->code) visit(&pass, instruction);
    if (ir_terminator(block)->op == OP_BRANCH)
      plan->blocks[b].diverges |= !source_is_uniform(plan, ir_terminator(block), 0);
    pass.changed |= flow_propagate(plan, b);
  }
  // Patterns depend on known zeros, so a difference counts only once those have settled.
  if (!pass.fewer_zeros)
    EACH (index, pass.unlike) plan->registers[*index].varying = true;
  return pass.changed || pass.fewer_zeros || pass.unlike.count;
}

static void settle(Plan *plan) {
  for (uint32_t passes = 0; run_pass(plan, passes >= MOST_PASSES);) passes++;
}

Plan *plan_create(const IrProgram *program, const uint32_t shape[3], bool counts) {
  Plan *plan = heap_allocate(sizeof *plan);
  Arena *arena = &plan->arena;
  uint32_t threads = shape[0] * shape[1] * shape[2], register_count = program->code.registers.count;
  plan->program = program;
  plan->nodes = (Nodes){arena, .shape = {shape[0], shape[1], shape[2]}, threads, (threads + WARP_SIZE - 1) / WARP_SIZE};
  plan->registers = NEW(arena, PlanRegister, register_count);
  plan->needed_by_parked = NEW(arena, uint32_t, register_count);
  plan->blocks = NEW(arena, PlanBlock, program->code.blocks.count);
  plan->sites = NEW(arena, PlanSite, program->site_count);
  const uint32_t *definitions = ir_count_definitions(arena, &program->code);
  for (uint32_t r = 0; r < register_count; r++) {
    plan->registers[r].definitions = definitions[r];
    memset(plan->registers[r].zeros, NODE_MOST_ZEROS, PATTERN_COMPONENTS);
  }
  nan_find_raw(plan);
  settle(plan);
  if (!counts && serial_find_spans(plan)) settle(plan);
  flow_describe(plan);
  for (uint32_t r = 0; r < register_count; r++) {
    if (!plan->registers[r].pattern.base) continue;
    Pattern exact = plan_operand(plan, &(IrOperand){OPERAND_REGISTER, program->code.registers.items[r], r, 0});
    plan->registers[r].value = pattern_value(&plan->nodes, &exact);
  }
  for (uint32_t b = program->entry; b < program->exit; b = plan_next_block(plan, b))
    EACH (instruction, program->code.blocks.items[b].code)
      if (ir_is_access(instruction->op) && !plan->blocks[b].span)
        site_plan(plan, &plan->sites[instruction->site], instruction);
  keep_assign(plan);
  return plan;
}

void plan_destroy(Plan *plan) {
  arena_free(&plan->arena);
  free(plan);
}
