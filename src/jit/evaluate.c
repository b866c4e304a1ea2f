// Evaluates expressions outside compiled code: to fill a launch's tables, and to read spilled registers.
#include <string.h>

#include "interp/interp.h"
#include "jit/node.h"

void evaluator_begin(Evaluator *evaluator, uint32_t warp) {
  evaluator->warp = warp;
  if (++evaluator->round) return;
  EACH (memo, evaluator->memos) memo->round = 0;
  evaluator->round = 1;
}

static void compute(Evaluator *evaluator, const Node *node, Lanes *value) {
  const struct NodeKey *key = &node->key;
  const Lanes *sources[IR_MOST_SOURCES];
  switch (key->kind) {
  case NODE_PARAMETER:
    if (evaluator->parameters_read) memset(evaluator->parameters_read + key->value, true, mode_size(key->mode));
    lanes_fill(value, key->class, isa_read(evaluator->parameters + key->value, mode_size(key->mode)));
    break;
  case NODE_SCALAR:
    lanes_fill(value, key->class,
               isa_read(evaluator->spilled + evaluator->spill_offsets[key->value], key->class == CLASS_B64 ? 8 : 4));
    break;
  case NODE_VECTOR:
    memcpy(value, evaluator->spilled + evaluator->spill_offsets[key->value], ir_class_bytes(key->class));
    break;
  case NODE_LEAST: lanes_least(value, evaluate(evaluator, key->sources[0]), key->class, key->mode); break;
  case NODE_OPERATION:
    for (uint32_t s = 0; s < ir_operations[key->op].source_count; s++)
      sources[s] = evaluate(evaluator, key->sources[s]);
    interp_evaluate(key->op, key->mode, value, sources);
    break;
  default: lanes_fill(value, key->class, key->value);
  }
}

const Lanes *evaluate(Evaluator *evaluator, const Node *node) {
  if (node->table) return &node->table[evaluator->warp];
  while (evaluator->memos.count <= node->id) PUSH(&evaluator->arena, evaluator->memos, {0});
  struct Memo *memo = &evaluator->memos.items[node->id];
  if (!memo->value) memo->value = NEW(&evaluator->arena, Lanes, 1);
  Lanes *value = memo->value;
  if (memo->round != evaluator->round) {
    memo->round = evaluator->round;
    compute(evaluator, node, value);
  }
  return value;
}
