#include "jit/node.h"

#include <string.h>

#include "interp/interp.h"

enum { LARGEST_SIZE = 1 << 20 };

void lanes_fill(Lanes *lanes, IrClass class, uint64_t value) {
  if (class == CLASS_B64) lanes->b64 = value;
  else if (class == CLASS_B32) lanes->b32 = (uint32_t)value;
  else lanes->predicate = (Mask)value;
}

void lanes_least(Lanes *result, const Lanes *source, IrClass class, Mode sign) {
  if (class == CLASS_B64)
    result->b64 = sign ? (uint64_t)__builtin_reduce_min(BITS(s64x32, source->b64)) : __builtin_reduce_min(source->b64);
  else
    result->b32 = sign ? (uint32_t)__builtin_reduce_min(BITS(s32x32, source->b32)) : __builtin_reduce_min(source->b32);
}

static uint32_t zeros_of(uint64_t bits) { return (uint32_t)__builtin_ctzll(bits | 1ULL << NODE_MOST_ZEROS); }

static const Node *find(const Nodes *nodes, const struct NodeKey *key) {
  return map_find(&nodes->by_key, key, sizeof *key);
}

static Node *create(Nodes *nodes, struct NodeKey key) {
  Node *node = NEW(nodes->arena, Node, 1);
  *node = (Node){key, nodes->count++, 1, .uniform = true, .fixed = node};
  if (key.kind != NODE_TABLE) map_add(&nodes->by_key, nodes->arena, &node->key, sizeof key, node);
  return node;
}

const Node *node_constant(Nodes *nodes, IrClass class, uint64_t value) {
  struct NodeKey key = {NODE_CONSTANT, class, .value = ir_constant(class, value).value};
  const Node *known = find(nodes, &key);
  if (known) return known;
  Node *node = create(nodes, key);
  node->zeros = zeros_of(key.value);
  return node;
}

// The node with these values, of which the bytes past the class's own must be zero.
static const Node *node_table(Nodes *nodes, IrClass class, Lanes *values) {
  uint64_t any = 0, first = lanes_element(values, class, 0);
  bool uniform = true, constant = true;
  for (uint32_t warp = 0; warp < nodes->warp_count; warp++) {
    Lanes same = {0};
    uint64_t own = lanes_element(&values[warp], class, 0);
    lanes_fill(&same, class, own);
    uniform &= memcmp(&same, &values[warp], ir_class_bytes(class)) == 0;
    constant &= own == first;
    any |= class == CLASS_B64 ? __builtin_reduce_or(values[warp].b64) : __builtin_reduce_or(values[warp].b32);
  }
  if (uniform && constant) return node_constant(nodes, class, first);
  size_t size = nodes->warp_count * sizeof(Lanes);
  const Node *known = map_find(&nodes->by_table[class], values, size);
  if (known) return known;
  Node *node = create(nodes, (struct NodeKey){NODE_TABLE, class});
  node->table = memcpy(NEW(nodes->arena, Lanes, nodes->warp_count), values, size);
  node->uniform = uniform;
  node->by_thread = true;
  node->zeros = zeros_of(any);
  map_add(&nodes->by_table[class], nodes->arena, node->table, size, node);
  return node;
}

static const Node *remember(Nodes *nodes, struct NodeKey key, const Node *node) {
  struct NodeKey *copy = NEW(nodes->arena, struct NodeKey, 1);
  *copy = key;
  map_add(&nodes->by_key, nodes->arena, copy, sizeof key, (void *)node);
  return node;
}

const Node *node_special(Nodes *nodes, IrSpecial special) {
  if (special >= SPECIAL_THREADS_X && special <= SPECIAL_THREADS_Z)
    return node_constant(nodes, CLASS_B32, nodes->shape[special - SPECIAL_THREADS_X]);
  struct NodeKey key = {NODE_SPECIAL, CLASS_B32, .value = special};
  const Node *known = find(nodes, &key);
  if (known) return known;
  if (special > SPECIAL_THREADS_Z) {
    Node *node = create(nodes, key);
    node->fixed = NULL;
    return node;
  }
  u32x32 threads[BLOCK_MOST_WARPS][3];
  Lanes values[BLOCK_MOST_WARPS] = {0};
  block_number_threads(nodes->shape, threads);
  for (uint32_t warp = 0; warp < nodes->warp_count; warp++) {
    u32x32 value = block_thread_special(threads, warp, special);
    values[warp].b32 = LANES_SELECT(block_lanes(nodes->thread_count, warp), value, (u32x32)value[0]);
  }
  return remember(nodes, key, node_table(nodes, CLASS_B32, values));
}

const Node *node_parameter(Nodes *nodes, uint32_t offset, Mode size) {
  struct NodeKey key = {NODE_PARAMETER, mode_size(size) == 8 ? CLASS_B64 : CLASS_B32, .mode = size, .value = offset};
  const Node *known = find(nodes, &key);
  if (known) return known;
  Node *node = create(nodes, key);
  node->by_parameter = true;
  return node;
}

const Node *node_variable(Nodes *nodes, IrClass class, uint32_t component, bool uniform, uint32_t zeros,
                          const Node *fixed) {
  struct NodeKey key = {uniform ? NODE_SCALAR : NODE_VECTOR, class, .mode = zeros, .value = component,
                        .sources = {fixed}};
  const Node *known = find(nodes, &key);
  if (known) return known;
  Node *node = create(nodes, key);
  node->uniform = uniform;
  node->zeros = zeros;
  node->fixed = fixed;
  return node;
}

static uint32_t zeros_after(IrOp op, const Node *const s[]) {
  bool constant_amount = s[1] && s[1]->key.kind == NODE_CONSTANT && s[1]->key.value < 32;
  uint32_t amount = constant_amount ? (uint32_t)s[1]->key.value : 0;
#define EITHER(name)                                                                                                   \
  case name##32:                                                                                                       \
  case name##64
  switch (op) {
  case OP_widen:
  case OP_narrow:
    return s[0]->zeros;
    EITHER(OP_add)
        : EITHER(OP_subtract)
        : EITHER(OP_or) : EITHER(OP_xor) : EITHER(OP_select) : return LESSER(s[0]->zeros, s[1]->zeros);
    EITHER(OP_and) : return GREATER(s[0]->zeros, s[1]->zeros);
  case OP_multiply_wide:
    EITHER(OP_multiply) : return s[0]->zeros + s[1]->zeros;
    EITHER(OP_multiply_add) : return LESSER(s[0]->zeros + s[1]->zeros, s[2]->zeros);
    EITHER(OP_shift_left) : return s[0]->zeros + amount;
    EITHER(OP_shift_right) : return constant_amount && s[0]->zeros > amount ? s[0]->zeros - amount : 0;
  default: return 0;
  }
#undef EITHER
}

// Works out an expression whose sources are all constants and tables.
static const Node *fold(Nodes *nodes, const struct NodeKey *key, uint32_t source_count, bool by_thread) {
  Lanes values[BLOCK_MOST_WARPS], constants[IR_MOST_SOURCES];
  for (uint32_t warp = 0; warp < (by_thread ? nodes->warp_count : 1); warp++) {
    const Lanes *sources[IR_MOST_SOURCES] = {0};
    for (uint32_t s = 0; s < source_count; s++) {
      const Node *source = key->sources[s];
      if (!source->table) lanes_fill(&constants[s], source->key.class, source->key.value);
      sources[s] = source->table ? &source->table[warp] : &constants[s];
    }
    values[warp].b64 = 0;
    if (key->kind == NODE_LEAST) lanes_least(&values[warp], sources[0], key->class, key->mode);
    else interp_evaluate(key->op, key->mode, &values[warp], sources);
  }
  return by_thread ? node_table(nodes, key->class, values)
                   : node_constant(nodes, key->class, lanes_element(values, key->class, 0));
}

static const Node *combine(Nodes *nodes, struct NodeKey key, uint32_t source_count) {
  const Node *known = find(nodes, &key);
  if (known) return known;
  Node made = {.size = 1, .uniform = true};
  struct NodeKey fixed_key = key;
  bool has_fixed = true, is_fixed = true;
  for (uint32_t s = 0; s < source_count; s++) {
    const Node *source = key.sources[s];
    fixed_key.sources[s] = source->fixed;
    has_fixed &= source->fixed != NULL;
    is_fixed &= source->fixed == source;
    made.size = LESSER(made.size + source->size, (uint32_t)LARGEST_SIZE);
    made.uniform &= source->uniform || key.kind == NODE_LEAST;
    made.by_thread |= source->by_thread;
    made.by_parameter |= source->by_parameter;
  }
  if (is_fixed && !made.by_parameter) return remember(nodes, key, fold(nodes, &key, source_count, made.by_thread));
  const Node *fixed = has_fixed && !is_fixed ? combine(nodes, fixed_key, source_count) : NULL;
  Node *node = create(nodes, key);
  made.key = key;
  made.id = node->id;
  made.fixed = is_fixed ? node : fixed;
  made.zeros = key.kind == NODE_LEAST ? 0 : LESSER(zeros_after(key.op, key.sources), (uint32_t)NODE_MOST_ZEROS);
  *node = made;
  return node;
}

const Node *node_apply(Nodes *nodes, IrOp op, Mode mode, const Node *const sources[]) {
  if (ir_is_move(op)) return sources[0];
  struct NodeKey key = {NODE_OPERATION, ir_operations[op].result, op, mode};
  for (uint32_t s = 0; s < ir_operations[op].source_count; s++) key.sources[s] = sources[s];
  return combine(nodes, key, ir_operations[op].source_count);
}

const Node *node_least(Nodes *nodes, const Node *source, Mode sign) {
  if (source->uniform) return source;
  return combine(nodes, (struct NodeKey){NODE_LEAST, source->key.class, .mode = sign, .sources = {source}}, 1);
}

const Node *node_greatest(Nodes *nodes, const Node *source, Mode sign) {
  IrOp invert = ir_sized(OP_not32, source->key.class);
  return NODE(invert, 0, node_least(nodes, NODE(invert, 0, source), sign));
}

const Node *node_add(Nodes *nodes, const Node *a, const Node *b) {
  if (!a || !b) return a ? a : b;
  if (node_is(a, 0) || node_is(b, 0)) return node_is(a, 0) ? b : a;
  return NODE(ir_sized(OP_add32, a->key.class), 0, a, b);
}

const Node *node_subtract(Nodes *nodes, const Node *a, const Node *b) {
  return node_is(b, 0) ? a : NODE(ir_sized(OP_subtract32, a->key.class), 0, a, b);
}

const Node *node_multiply(Nodes *nodes, const Node *a, const Node *b) {
  if (node_is(a, 0) || node_is(b, 1)) return a;
  if (node_is(b, 0) || node_is(a, 1)) return b;
  return NODE(ir_sized(OP_multiply32, a->key.class), 0, a, b);
}
