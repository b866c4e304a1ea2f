// Prints expressions and assignments.
#include "jit/emit.h"

const char *emit_type(IrClass class, bool uniform) {
  if (class == CLASS_PREDICATE) return "Mask";
  return class == CLASS_B64 ? (uniform ? "uint64_t" : "u64x32") : (uniform ? "uint32_t" : "u32x32");
}

static const char *variable(Emitter *emitter, const Node *node) {
  return TEXT("r%lu_%lu", node->key.value / PATTERN_COMPONENTS, node->key.value % PATTERN_COMPONENTS);
}

static uint32_t table_offset(Emitter *emitter, const Node *node) {
  uint32_t *offset = map_find(&emitter->entry_of, &node->id, sizeof node->id);
  if (offset) return *offset;
  Emitted *emitted = &emitter->emitted;
  uint32_t size = node->uniform || node->key.class == CLASS_PREDICATE ? 8 : ir_class_bytes(node->key.class);
  offset = NEW(&emitter->scratch, uint32_t, 1);
  // Scalars are packed into a cache line of their own.
  if (size > 8 || emitter->next_scalar % alignof(Lanes) == 0) {
    *offset = emitted->table_size;
    emitted->table_size += GREATER(size, (uint32_t)alignof(Lanes));
  } else *offset = emitter->next_scalar;
  if (size == 8) emitter->next_scalar = *offset + size;
  PUSH(&emitter->plan->arena, emitted->entries, {node, *offset});
  map_add(&emitter->entry_of, &emitter->scratch, &node->id, sizeof node->id, offset);
  return *offset;
}

// An expression in its own form: a scalar if it is uniform.
static const char *expression(Emitter *emitter, const Node *node) {
  const struct NodeKey *key = &node->key;
  const char *type = emit_type(key->class, node->uniform);
  if (node->fixed && !node->fixed->by_parameter && node->fixed != node) return expression(emitter, node->fixed);
  if (node->fixed == node && node->by_thread) return TEXT("AT(%s, table, %u)", type, table_offset(emitter, node));
  switch (key->kind) {
  case NODE_CONSTANT: return TEXT("%#lx%s", key->value, key->class == CLASS_B64 ? "ul" : "u");
  case NODE_PARAMETER: return TEXT("(%s)AT(uint%u_t, parameters, %lu)", type, 8 * mode_size(key->mode), key->value);
  case NODE_SPECIAL: return TEXT("specials[%lu]", key->value);
  case NODE_OPERATION: break;
  default: return variable(emitter, node);
  }
  const char *text = TEXT("isa_%s%s(", node->uniform ? "uniform_" : "", ir_operations[key->op].name);
  for (uint32_t s = 0; s < ir_operations[key->op].source_count; s++)
    text = TEXT("%s%s, ", text, (node->uniform ? expression : emit_vector)(emitter, key->sources[s]));
  return TEXT("%s%#x)", text, key->mode);
}

static const char *spread(Emitter *emitter, const char *text, IrClass class, bool uniform) {
  return uniform && class != CLASS_PREDICATE ? TEXT("(%s)(%s)", emit_type(class, false), text) : text;
}

const char *emit_scalar(Emitter *emitter, const Node *node) { return expression(emitter, node); }

const char *emit_vector(Emitter *emitter, const Node *node) {
  return spread(emitter, expression(emitter, node), node->key.class, node->uniform);
}

const char *emit_source_vector(Emitter *emitter, const IrInstruction *instruction, uint32_t index) {
  Pattern pattern = plan_operand(emitter->plan, &ir_sources(instruction)[index]);
  return emit_vector(emitter, pattern_value(&emitter->plan->nodes, &pattern));
}

const char *emit_fixed_lane(Emitter *emitter, const Node *node, uint32_t lane) {
  if (node->uniform) return expression(emitter, node);
  bool same = node->table != NULL;
  for (uint32_t warp = 1; same && warp < emitter->plan->nodes.warp_count; warp++)
    same = node->table[warp].b32[lane] == node->table->b32[lane];
  return same ? TEXT("%uu", node->table->b32[lane])
              : TEXT("AT(uint32_t, table, %u)", table_offset(emitter, node) + 4 * lane);
}

void emit_set(Emitter *emitter, const IrOperand *target, const char *text, bool uniform) {
  const Node *held = emitter->plan->registers[target->index].pattern.base;
  const char *name = variable(emitter, held);
  text = spread(emitter, text, target->class, uniform && !held->uniform);
  if (held->uniform || !plan_blends(emitter->plan, target->index)) PRINT("  %s = %s;\n", name, text);
  else if (target->class == CLASS_PREDICATE) PRINT("  %s = (%s & m) | (%s & ~m);\n", name, text, name);
  else PRINT("  %s = isa_select%d(%s, %s, m, 0);\n", name, target->class == CLASS_B64 ? 64 : 32, text, name);
}

void emit_pure(Emitter *emitter, const IrInstruction *instruction) {
  Plan *plan = emitter->plan;
  PlanRegister *own = &plan->registers[instruction->operands->index];
  Pattern result = plan_result(plan, instruction);
  if (own->varying) {
    const Node *value = pattern_value(&plan->nodes, &result);
    emit_set(emitter, instruction->operands, expression(emitter, value), value->uniform);
    return;
  }
  // Each component is computed from the old values of all of them.
  const char *assignments = "";
  for (uint32_t c = 0; c <= result.term_count; c++) {
    const Node *held = *pattern_component(&own->pattern, c), *value = *pattern_component(&result, c);
    if (!node_is_variable(held)) continue;
    if (!result.term_count) PRINT("  %s = %s;\n", variable(emitter, held), expression(emitter, value));
    else {
      PRINT("%s%s t%u = %s; ", *assignments ? "" : "  { ", emit_type(held->key.class, held->uniform), c,
            expression(emitter, value));
      assignments = TEXT("%s%s = t%u; ", assignments, variable(emitter, held), c);
    }
  }
  if (*assignments) PRINT("%s}\n", assignments);
}

void emit_copy(Emitter *emitter, uint32_t index, Copy copy) {
  const Plan *plan = emitter->plan;
  Pattern *pattern = &plan->registers[index].pattern;
  for (uint32_t c = 0; pattern->base && c <= pattern->term_count; c++) {
    const Node *held = *pattern_component(pattern, c);
    if (!node_is_variable(held)) continue;
    const char *place = TEXT("AT(%s, %s, %u)", emit_type(held->key.class, held->uniform),
                             copy == SAVE_SPILLED ? "frame->spilled" : "own",
                             (copy == SAVE_SPILLED ? plan->spill_offsets : plan->kept_offsets)[held->key.value]);
    const char *name = variable(emitter, held);
    PRINT("    %s = %s;\n", copy == RESTORE_KEPT ? name : place, copy == RESTORE_KEPT ? place : name);
  }
}

const char *emit_transferred(Emitter *emitter, uint32_t index, IrClass class, bool uniform) {
  return TEXT("frame->transfer->value[%u].b%d%s", index, class == CLASS_B64 ? 64 : 32,
              uniform ? "[first_lane(m)]" : "");
}

void emit_transfer(Emitter *emitter, const IrInstruction *instruction, uint32_t first) {
  for (uint32_t s = first; s < instruction->source_count; s++)
    PRINT("    %s = %s;\n", emit_transferred(emitter, s - first, ir_sources(instruction)[s].class, false),
          emit_source_vector(emitter, instruction, s));
}
