// Block order. Lanes that have parted rejoin when the group with the lowest pc always runs first, provided that the
// blocks are in topological order, that each loop is contiguous, and that its lanes go round together. nvcc's own order
// is not like that: it puts cold blocks after the join.
//
// Loops are the strongly connected components, found again inside each one once the edges back to its head are cut,
// so irreducible flow needs nothing special.
#include "ir/passes.h"

enum { DEEPEST_LOOP = 200 };

typedef struct {
  uint32_t region;      // the set being ordered that the block belongs to
  uint32_t number, low; // Tarjan's; number is 0 before a visit
  uint32_t successor;   // how many have been tried
  bool stacked;
} Node;

typedef struct {
  Arena *arena, scratch;
  IrFunction *function;
  LIST(Node) nodes;
  IndexList order;
  uint32_t regions;
} Ordering;

typedef LIST(IndexList) Components;

static bool leaves(const IrFunction *function, uint32_t block) {
  const IrBlock *b = &function->blocks.items[block];
  return ir_terminator(b)->op == OP_JUMP && ir_terminator(&function->blocks.items[b->next[0]])->op == OP_EXIT;
}

// What is searched last is placed first. That should be a path out of the kernel, so that its lanes are gone before
// the others reach a barrier, and otherwise the one that came first in the text.
static uint32_t successor_to_search(const IrFunction *function, const IrBlock *block, uint32_t turn) {
  if (ir_successor_count(block) == 1) return block->next[0];
  bool first_leaves = leaves(function, block->next[0]);
  bool first_early = first_leaves != leaves(function, block->next[1]) ? first_leaves : block->next[0] < block->next[1];
  return block->next[first_early ? !turn : turn];
}

// Tarjan's algorithm from `root`, inside its region. Components come out in reverse topological order, each with the
// block by which the search entered it last.
static Components find_components(Ordering *ordering, uint32_t root) {
  Components components = {0};
  IndexList path = {0}, stack = {0};
  Node *nodes = ordering->nodes.items;
  uint32_t region = nodes[root].region, count = 0;
  PUSH(&ordering->scratch, path, root);
  while (path.count) {
    uint32_t b = *LAST(path);
    Node *node = &nodes[b];
    const IrBlock *block = &ordering->function->blocks.items[b];
    if (!node->number) {
      *node = (Node){region, count + 1, count + 1, 0, true};
      count++;
      PUSH(&ordering->scratch, stack, b);
    }
    if (node->successor < ir_successor_count(block)) {
      uint32_t next = successor_to_search(ordering->function, block, node->successor++);
      if (nodes[next].region != region) continue;
      if (!nodes[next].number) PUSH(&ordering->scratch, path, next);
      else if (nodes[next].stacked) node->low = LESSER(node->low, nodes[next].number);
      continue;
    }
    if (--path.count) nodes[*LAST(path)].low = LESSER(nodes[*LAST(path)].low, node->low);
    if (node->low != node->number) continue;
    IndexList component = {0};
    while (node->stacked) {
      PUSH(&ordering->scratch, component, stack.items[--stack.count]);
      nodes[*LAST(component)].stacked = false;
    }
    PUSH(&ordering->scratch, components, component);
  }
  return components;
}

// Sends the component's edges to `head` through a new block instead. Returns that block, or IR_NONE if there are none.
static uint32_t add_latch(Ordering *ordering, IndexList component, uint32_t head) {
  IrFunction *function = ordering->function;
  uint32_t latch = function->blocks.count;
  const IrInstruction *place = NULL;
  EACH (b, component) {
    IrBlock *block = &function->blocks.items[*b];
    for (uint32_t s = 0; s < ir_successor_count(block); s++)
      if (block->next[s] == head) {
        block->next[s] = latch;
        place = ir_terminator(block);
      }
  }
  if (!place) return IR_NONE;
  ir_new_block(ordering->arena, function);
  PUSH(&ordering->scratch, ordering->nodes, {.region = IR_NONE});
  PUSH(ordering->arena, function->blocks.items[latch].code, ir_make(ordering->arena, place, OP_LOOP, 0, 0, 0, NULL));
  function->blocks.items[latch].next[0] = function->blocks.items[latch].loop_head = head;
  return latch;
}

static bool order_region(Ordering *ordering, uint32_t root, uint32_t loop_head, uint32_t depth, Error *error) {
  if (depth > DEEPEST_LOOP)
    return error_set(error, ERROR_UNSUPPORTED, "loops nest deeper than the limit of %d", DEEPEST_LOOP);
  Components components = find_components(ordering, root);
  for (uint32_t c = components.count; c-- > 0;) {
    IndexList component = components.items[c];
    uint32_t head = *LAST(component), latch = add_latch(ordering, component, head);
    if (latch == IR_NONE) {
      ordering->function->blocks.items[head].loop_head = loop_head;
      if (ir_terminator(&ordering->function->blocks.items[head])->op != OP_EXIT)
        PUSH(&ordering->scratch, ordering->order, head);
      continue;
    }
    ordering->regions++;
    EACH (b, component) ordering->nodes.items[*b] = (Node){.region = ordering->regions};
    if (!order_region(ordering, head, head, depth + 1, error)) return false;
    PUSH(&ordering->scratch, ordering->order, latch);
  }
  return true;
}

static void apply_order(Ordering *ordering) {
  IrFunction *function = ordering->function;
  for (uint32_t b = 0; b < function->blocks.count; b++)
    if (ir_terminator(&function->blocks.items[b])->op == OP_EXIT) PUSH(&ordering->scratch, ordering->order, b);
  uint32_t count = ordering->order.count, *position = NEW(&ordering->scratch, uint32_t, function->blocks.count);
  for (uint32_t i = 0; i < count; i++) position[ordering->order.items[i]] = i;
  IrBlock *blocks = NEW(ordering->arena, IrBlock, count);
  for (uint32_t i = 0; i < count; i++) {
    IrBlock *block = &blocks[i];
    *block = function->blocks.items[ordering->order.items[i]];
    for (uint32_t s = 0; s < ir_successor_count(block); s++) block->next[s] = position[block->next[s]];
    if (block->loop_head != IR_NONE) block->loop_head = position[block->loop_head];
  }
  function->blocks = (typeof(function->blocks)){blocks, count, count};
}

bool ir_order_blocks(Arena *arena, IrFunction *function, Error *error) {
  Ordering ordering = {.arena = arena, .function = function};
  for (uint32_t b = 0; b < function->blocks.count; b++) PUSH(&ordering.scratch, ordering.nodes, {0});
  bool ordered = order_region(&ordering, 0, IR_NONE, 0, error);
  if (ordered) apply_order(&ordering);
  arena_free(&ordering.scratch);
  return ordered;
}
