// Expressions. The JIT describes every value with one, to print as C or to evaluate itself. Equal expressions are the
// same pointer, and what depends only on constants and the block's shape is worked out as it is built.
//
// In a partial warp, the missing lanes of every thread-dependent value repeat lane 0.
#pragma once
#include "base/map.h"
#include "exec/state.h"

typedef enum : uint8_t {
  NODE_CONSTANT,
  NODE_TABLE,     // known for each thread of the block
  NODE_PARAMETER, // at offset `value`
  NODE_SPECIAL,   // special register `value`, the same across a block
  NODE_SCALAR,    // a variable of the compiled code: component `value` of a register
  NODE_VECTOR,    // the same, with a value for each lane
  NODE_LEAST,     // the least of the source over the warp
  NODE_OPERATION,
} NodeKind;

typedef struct Node {
  struct NodeKey {
    NodeKind kind;
    IrClass class;
    IrOp op;
    Mode mode;
    uint64_t value;
    const struct Node *sources[IR_MOST_SOURCES];
  } key;
  uint32_t id;
  uint32_t size;  // as a tree, saturating
  uint32_t zeros; // low bits known to be zero
  bool uniform;   // the same in all lanes of a warp
  bool by_thread, by_parameter;
  const struct Node *fixed; // an equal expression with no variables, so the same throughout a launch; or NULL
  const Lanes *table;       // by warp
} Node;

typedef struct {
  Arena *arena;
  Map by_key, by_table[CLASS_COUNT];
  uint32_t count;
  uint32_t shape[3], thread_count, warp_count;
} Nodes;

enum { NODE_MOST_ZEROS = 30 };

const Node *node_constant(Nodes *nodes, IrClass class, uint64_t value);
const Node *node_special(Nodes *nodes, IrSpecial special);
const Node *node_parameter(Nodes *nodes, uint32_t offset, Mode size);
// `fixed` is an equal fixed expression, or NULL.
const Node *node_variable(Nodes *nodes, IrClass class, uint32_t component, bool uniform, uint32_t zeros,
                          const Node *fixed);
// The source must be fixed. MODE_SIGNED compares as signed.
const Node *node_least(Nodes *nodes, const Node *source, Mode sign);
const Node *node_greatest(Nodes *nodes, const Node *source, Mode sign);
const Node *node_apply(Nodes *nodes, IrOp op, Mode mode, const Node *const sources[]);
#define NODE(op, mode, ...) node_apply(nodes, op, mode, (const Node *const[IR_MOST_SOURCES]){__VA_ARGS__})
// These take the width from their operands. In a sum, NULL is zero.
const Node *node_add(Nodes *nodes, const Node *a, const Node *b);
const Node *node_subtract(Nodes *nodes, const Node *a, const Node *b);
const Node *node_multiply(Nodes *nodes, const Node *a, const Node *b);

static inline bool node_is(const Node *node, uint64_t value) {
  return node->key.kind == NODE_CONSTANT && node->key.value == value;
}
static inline uint64_t lanes_element(const Lanes *lanes, IrClass class, uint32_t lane) {
  if (class == CLASS_PREDICATE) return lanes->predicate >> lane & 1 ? ALL_LANES : 0;
  return class == CLASS_B64 ? lanes->b64[lane] : lanes->b32[lane];
}
void lanes_fill(Lanes *lanes, IrClass class, uint64_t value);
void lanes_least(Lanes *result, const Lanes *source, IrClass class, Mode sign);

// evaluate.c: values for one warp. Zero-initialise, and free the arena at the end.
typedef struct {
  const char *parameters, *spilled;
  const uint32_t *spill_offsets; // by component
  bool *parameters_read;         // if given, set for each byte that is used
  uint32_t warp, round;
  Arena arena;
  LIST(struct Memo {
    uint32_t round;
    Lanes *value;
  }) memos; // by id
} Evaluator;

// Forgets earlier values.
void evaluator_begin(Evaluator *evaluator, uint32_t warp);
// Good until the next evaluator_begin. The expression must not read special registers.
const Lanes *evaluate(Evaluator *evaluator, const Node *node);
