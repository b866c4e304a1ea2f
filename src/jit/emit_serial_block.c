// Prints the blocks of a serial span, as scalar code in which register N is `qN`.
//
// Each block is printed twice. In the fast copy, accesses at nearby offsets from one register share one check, and
// accesses to one array share one window, so that the windows fit the host's registers. A check that fails jumps to the
// same place in the careful copy, where each access has its own check and its slow path.
#include "jit/emit.h"

enum {
  REACH = 64,     // instructions over which accesses are grouped
  FARTHEST = 256, // bytes from a group's first access to any other
};

// Of an access.
typedef struct {
  const IrInstruction *head; // the first of its group, which makes the check
  int64_t low, high;         // of a head: the group's extreme offsets from its own
  uint32_t window;           // of a head: the site whose window the group uses
} AccessGroup;

// An operand with whatever NaN it holds.
static const char *raw(Emitter *emitter, const IrOperand *source) {
  if (source->kind == OPERAND_REGISTER) return TEXT("q%u", source->index);
  return emit_scalar(emitter, node_constant(&emitter->plan->nodes, source->class, source->value));
}

static const char *operand(Emitter *emitter, const IrOperand *source) {
  bool inexact = source->kind == OPERAND_REGISTER && emitter->plan->registers[source->index].raw_nan;
  return inexact ? TEXT("isa_uniform_canonical_nan(%s, 0)", raw(emitter, source)) : raw(emitter, source);
}

static bool are_alike(const IrInstruction *a, const IrInstruction *b) {
  return a->op == b->op && a->mode == b->mode && ir_access_bytes(a) == ir_access_bytes(b) &&
         ir_sources(a)->kind == OPERAND_REGISTER && ir_sources(b)->kind == OPERAND_REGISTER;
}

// A guess at which array an access is to: the uniform register that its address was added to, or else its own base.
static uint32_t array_of(const Plan *plan, const IrBlock *block, const IrInstruction *access) {
  for (const IrInstruction *i = access; i > block->code.items && access - i < REACH;) {
    if (!ir_writes(--i, ir_sources(access))) continue;
    for (uint32_t s = 0; i->op == OP_add64 && s < 2; s++) {
      const IrOperand *source = &ir_sources(i)[s];
      const Node *value = source->kind == OPERAND_REGISTER ? plan->registers[source->index].value : NULL;
      if (value && value->uniform) return source->index;
    }
    break;
  }
  return ir_sources(access)->index;
}

static bool may_join(const IrInstruction *head, const IrInstruction *other) {
  uint64_t apart = (uint64_t)other->offset - (uint64_t)head->offset;
  return are_alike(head, other) && ir_sources(other)->index == ir_sources(head)->index &&
         apart + FARTHEST <= 2ULL * FARTHEST && apart % ir_access_bytes(head) == 0;
}

// By position in the block.
static const AccessGroup *find_groups(Emitter *emitter, const IrBlock *block) {
  const IrInstruction *code = block->code.items;
  AccessGroup *groups = NEW(&emitter->scratch, AccessGroup, block->code.count);
  for (uint32_t h = 0; h < block->code.count; h++) {
    const IrInstruction *head = &code[h];
    if (!ir_is_access(head->op) || groups[h].head) continue;
    groups[h] = (AccessGroup){head, 0, 0, head->site};
    uint32_t array = array_of(emitter->plan, block, head);
    for (uint32_t i = h > REACH ? h - REACH : 0; i < h; i++)
      if (groups[i].head == &code[i] && are_alike(head, &code[i]) && array_of(emitter->plan, block, &code[i]) == array)
        groups[h].window = groups[i].window;
    for (uint32_t i = h + 1; i < block->code.count && i < h + REACH && !ir_writes(&code[i - 1], ir_sources(head));
         i++) {
      if (groups[i].head || !may_join(head, &code[i])) continue;
      groups[i].head = head;
      groups[h].low = LESSER(groups[h].low, code[i].offset - head->offset);
      groups[h].high = GREATER(groups[h].high, code[i].offset - head->offset);
    }
  }
  return groups;
}

static const char *address_of(Emitter *emitter, const IrInstruction *instruction, int64_t further) {
  const IrOperand *base = ir_sources(instruction);
  return TEXT("(%s)(%s + %#lxul)", emit_type(base->class, true), operand(emitter, base),
              (uint64_t)instruction->offset + (uint64_t)further);
}

static void transfer(Emitter *emitter, const IrInstruction *instruction, const char *host) {
  uint32_t size = mode_size(instruction->mode);
  for (uint32_t e = 0; e < ir_access_count(instruction); e++)
    if (instruction->op == OP_LOAD)
      PRINT("    q%u = isa_read(%s + %u, %u);\n", instruction->operands[e].index, host, e * size, size);
    else
      PRINT("    isa_write(%s + %u, %s, %u);\n", host, e * size, operand(emitter, &ir_sources(instruction)[1 + e]),
            size);
}

static void access_fast(Emitter *emitter, const IrInstruction *instruction, const AccessGroup *group) {
  const IrInstruction *head = group->head;
  if (instruction == head) {
    PRINT("    uint64_t at%u = %s - window%u.low;\n", head->site, address_of(emitter, head, group->low), group->window);
    PRINT("    if (UNLIKELY(!jit_holds(window%u, at%u, %u, %ld))) goto careful%u;\n", group->window, head->site,
          ir_access_bytes(head), group->high - group->low, head->site);
    // Threads take these loops' branches at random, which leaves the host too little lookahead to hide a cache miss.
    if (group->window == head->site && ir_sources(head)->class == CLASS_B64)
      PRINT("    __builtin_prefetch(window%1$u.host + at%1$u + %2$u);\n", head->site,
            WALK_AHEAD * mode_size(head->mode));
  }
  transfer(
      emitter, instruction,
      TEXT("window%u.host + at%u + %ld", group->window, head->site, instruction->offset - head->offset - group->low));
}

static void access_carefully(Emitter *emitter, const IrInstruction *instruction) {
  const char *element = mode_size(instruction->mode) == 8 ? "b64[lane]" : "b32[lane]";
  PRINT("  careful%u: {\n    uint64_t address = %s;\n    const Window window = %s;\n", instruction->site,
        address_of(emitter, instruction, 0), emit_serial_window(emitter, instruction));
  PRINT("    if (jit_holds(window, address - window.low, %u, 0)) {\n", ir_access_bytes(instruction));
  transfer(emitter, instruction, "window.host + (address - window.low)");
  PRINT("    } else {\n    frame->transfer->address[lane] = address;\n");
  for (uint32_t s = 1; s < instruction->source_count; s++)
    PRINT("    frame->transfer->value[%u].%s = %s;\n", s - 1, element, operand(emitter, &ir_sources(instruction)[s]));
  PRINT("    jit_slowly(frame, warp, %u, 1u << lane);\n", emitter->pc);
  for (uint32_t r = 0; r < instruction->result_count; r++)
    PRINT("    q%u = frame->transfer->value[%u].%s;\n", instruction->operands[r].index, r, element);
  PRINT("    }\n  }\n");
}

const char *emit_serial_window(Emitter *emitter, const IrInstruction *instruction) {
  return ir_sources(instruction)->class == CLASS_B64 ? TEXT("frame->windows[%u]", instruction->site)
                                                     : "{0, frame->shared_limit, shared}";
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

// The careful copy has no groups.
static void copy_of(Emitter *emitter, const Span *span, const IrBlock *block, const AccessGroup *groups) {
  emitter->pc = block->first;
  EACH (instruction, block->code) {
    if (ir_is_access(instruction->op) && !groups) access_carefully(emitter, instruction);
    else if (ir_is_access(instruction->op))
      access_fast(emitter, instruction, &groups[groups[instruction - block->code.items].head - block->code.items]);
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

void emit_serial_block(Emitter *emitter, const Span *span, uint32_t index) {
  const IrBlock *block = &emitter->plan->program->code.blocks.items[index];
  PRINT("  s%u:;\n", index);
  copy_of(emitter, span, block, find_groups(emitter, block));
  copy_of(emitter, span, block, NULL);
}
