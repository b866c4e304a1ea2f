#include "jit/pattern.h"

// A scale is printed as an expression wherever it is used.
enum { LARGEST_SCALE = 24, LARGEST_INDEX_SCALE = 4096 };

Pattern pattern_of(Nodes *nodes, const Node *value) {
  if (value->uniform || value->fixed != value || value->key.class == CLASS_PREDICATE) return (Pattern){value};
  return (Pattern){node_constant(nodes, value->key.class, 0), value};
}

const Node *pattern_value(Nodes *nodes, const Pattern *pattern) {
  const Node *value = node_add(nodes, pattern->base, pattern->lane);
  for (const Term *term = pattern->terms; term < pattern->terms + pattern->term_count; term++) {
    const Node *extended = NODE(OP_widen, term->sign, node_add(nodes, term->base, term->lane));
    value = node_add(nodes, value, node_multiply(nodes, extended, term->scale));
  }
  return value;
}

bool pattern_alike(const Pattern *a, const Pattern *b) {
  bool alike = a->base->uniform == b->base->uniform && a->lane == b->lane && a->term_count == b->term_count;
  for (uint32_t t = 0; alike && t < a->term_count; t++) {
    const Term *x = &a->terms[t], *y = &b->terms[t];
    alike = x->scale == y->scale && x->lane == y->lane && x->sign == y->sign && x->base->uniform == y->base->uniform;
  }
  return alike;
}

// Each rule below gives this where it does not apply.
static const Pattern no_pattern = {0};

// Checks a rule's result. A varying term must stand alone, since only then can an access use it as an index.
static Pattern settle(Nodes *nodes, Pattern p) {
  if (p.lane && p.lane->uniform) {
    p.base = node_add(nodes, p.base, p.lane);
    p.lane = NULL;
  }
  for (const Term *term = p.terms; term < p.terms + p.term_count; term++) {
    const Node *scale = term->scale;
    if (scale->size > LARGEST_SCALE) return no_pattern;
    if (term->base->uniform) continue;
    if (p.lane || p.term_count > 1 || scale->key.kind != NODE_CONSTANT || scale->key.value - 1 >= LARGEST_INDEX_SCALE)
      return no_pattern;
  }
  return p;
}

static Pattern sum(Nodes *nodes, Pattern a, Pattern b) {
  if (!a.base || !b.base || !a.base->uniform || !b.base->uniform || a.term_count + b.term_count > PATTERN_MOST_TERMS)
    return no_pattern;
  a.base = node_add(nodes, a.base, b.base);
  a.lane = node_add(nodes, a.lane, b.lane);
  for (uint32_t t = 0; t < b.term_count; t++) a.terms[a.term_count++] = b.terms[t];
  return settle(nodes, a);
}

static Pattern scaled(Nodes *nodes, Pattern a, const Node *factor) {
  if (!a.base || !a.base->uniform || (!factor->fixed && !pattern_is_uniform(&a))) return no_pattern;
  a.base = node_multiply(nodes, a.base, factor);
  if (a.lane) a.lane = node_multiply(nodes, a.lane, factor->fixed);
  for (uint32_t t = 0; t < a.term_count; t++) a.terms[t].scale = node_multiply(nodes, a.terms[t].scale, factor->fixed);
  return settle(nodes, a);
}

static Pattern product(Nodes *nodes, Pattern a, Pattern b) {
  if (pattern_is_uniform(&b)) return scaled(nodes, a, b.base);
  return pattern_is_uniform(&a) ? scaled(nodes, b, a.base) : no_pattern;
}

static bool is_known(const Node *node) { return node->fixed == node && !node->by_parameter; }

// How many low bits of a value can be moved wholly into its lane part.
static uint32_t separable_bits(const Pattern *p) {
  if (!p->base->uniform || p->term_count || (p->lane && !is_known(p->lane))) return 0;
  return is_known(p->base) ? NODE_MOST_ZEROS : p->base->zeros;
}

// Regroups a value so that the base has only bits from `bits` up and the lane part only those below. Bitwise
// operations then act on the two separately.
static Pattern separated(Nodes *nodes, Pattern p, uint32_t bits) {
  IrClass class = p.base->key.class;
  if (!bits) return no_pattern;
  const Node *zero = node_constant(nodes, class, 0), *known = p.lane ? p.lane : zero;
  if (is_known(p.base)) {
    known = node_add(nodes, known, p.base);
    p.base = zero;
  }
  const Node *low = NODE(ir_sized(OP_and32, class), 0, known, node_constant(nodes, class, (1U << bits) - 1));
  const Node *high = node_subtract(nodes, known, low);
  return high->uniform ? (Pattern){node_add(nodes, p.base, high), low} : no_pattern;
}

static Pattern bitwise(Nodes *nodes, IrOp op, Pattern a, Pattern b) {
  uint32_t bits = LESSER(separable_bits(&a), separable_bits(&b));
  a = separated(nodes, a, bits);
  b = separated(nodes, b, bits);
  if (!a.base || !b.base) return no_pattern;
  return settle(nodes, (Pattern){NODE(op, 0, a.base, b.base), NODE(op, 0, a.lane, b.lane)});
}

static Pattern shifted_right(Nodes *nodes, IrOp op, Mode mode, Pattern a, Pattern amount) {
  a = separated(nodes, a, separable_bits(&a));
  if (!a.base || !pattern_is_uniform(&amount) || !is_known(amount.base)) return no_pattern;
  return settle(nodes, (Pattern){NODE(op, mode, a.base, amount.base), NODE(op, 0, a.lane, amount.base)});
}

static Pattern widened(Nodes *nodes, Pattern a, Mode sign) {
  const Node *whole = pattern_value(nodes, &a);
  if (whole->uniform || whole->fixed)
    return pattern_of(nodes, NODE(OP_widen, sign, whole->uniform ? whole : whole->fixed));
  Pattern apart = separated(nodes, a, separable_bits(&a));
  if (apart.base) return settle(nodes, (Pattern){NODE(OP_widen, sign, apart.base), NODE(OP_widen, 0, apart.lane)});
  return (Pattern){
      node_constant(nodes, CLASS_B64, 0), NULL, 1, {{node_constant(nodes, CLASS_B64, 1), a.base, a.lane, sign}}};
}

static Pattern narrowed(Nodes *nodes, Pattern a) {
  Pattern result = {NODE(OP_narrow, 0, a.base), a.lane ? NODE(OP_narrow, 0, a.lane) : NULL};
  for (const Term *term = a.terms; term < a.terms + a.term_count; term++) {
    const Node *scale = NODE(OP_narrow, 0, term->scale);
    result.base = node_add(nodes, result.base, node_multiply(nodes, term->base, scale));
    if (term->lane) result.lane = node_add(nodes, result.lane, node_multiply(nodes, term->lane, scale));
  }
  return settle(nodes, result);
}

static Pattern selected(Nodes *nodes, Pattern a, Pattern b, Pattern choice) {
  if (!pattern_is_uniform(&choice) || !pattern_alike(&a, &b)) return no_pattern;
  for (uint32_t c = 0; c <= a.term_count; c++) {
    const Node **own = pattern_component(&a, c);
    *own = NODE(ir_sized(OP_select32, (*own)->key.class), 0, *own, *pattern_component(&b, c), choice.base);
  }
  return a;
}

// nvcc packs a row and a column into one index with prmt, which only moves bits about.
static Pattern permuted(Nodes *nodes, Mode mode, const Pattern s[]) {
  const Node *control = s[2].base, *zero = node_constant(nodes, CLASS_B32, 0);
  if (mode_variant(mode) != PERMUTE_FREE || s[2].lane || control->key.kind != NODE_CONSTANT ||
      control->key.value & 0x8888)
    return no_pattern;
  Pattern a = separated(nodes, s[0], separable_bits(&s[0])), b = separated(nodes, s[1], separable_bits(&s[1]));
  if (pattern_is_uniform(&s[0])) a = (Pattern){s[0].base, zero};
  if (pattern_is_uniform(&s[1])) b = (Pattern){s[1].base, zero};
  if (!a.base || !b.base) return no_pattern;
  return settle(nodes, (Pattern){NODE(OP_permute, mode, a.base, b.base, control),
                                 NODE(OP_permute, mode, a.lane, b.lane, control)});
}

// The rules that need no fixed operands to keep lane parts apart from bases.
static Pattern linear(Nodes *nodes, IrOp op, Mode mode, const Pattern s[]) {
  IrClass class = ir_operations[op].result;
  const Node *minus_one = class == CLASS_PREDICATE ? NULL : node_constant(nodes, class, UINT64_MAX);
  switch (op) {
  case OP_move32:
  case OP_move64: return s[0];
  case OP_add32:
  case OP_add64: return sum(nodes, s[0], s[1]);
  case OP_subtract32:
  case OP_subtract64: return sum(nodes, s[0], scaled(nodes, s[1], minus_one));
  case OP_negate32:
  case OP_negate64: return scaled(nodes, s[0], minus_one);
  case OP_not32:
  case OP_not64: return sum(nodes, (Pattern){minus_one}, scaled(nodes, s[0], minus_one));
  case OP_multiply32:
  case OP_multiply64: return product(nodes, s[0], s[1]);
  case OP_multiply_add32:
  case OP_multiply_add64: return sum(nodes, product(nodes, s[0], s[1]), s[2]);
  case OP_shift_left32:
  case OP_shift_left64:
    if (!pattern_is_uniform(&s[1])) return no_pattern;
    return scaled(nodes, s[0], NODE(op, 0, node_constant(nodes, class, 1), s[1].base));
  case OP_widen: return widened(nodes, s[0], mode & MODE_SIGNED);
  case OP_multiply_wide:
    return product(nodes, widened(nodes, s[0], mode & MODE_SIGNED), widened(nodes, s[1], mode & MODE_SIGNED));
  case OP_narrow: return s[0].base->uniform ? narrowed(nodes, s[0]) : no_pattern;
  case OP_select32:
  case OP_select64: return selected(nodes, s[0], s[1], s[2]);
  default: return no_pattern;
  }
}

static Pattern by_bits(Nodes *nodes, IrOp op, Mode mode, const Pattern s[]) {
  switch (op) {
  case OP_and32:
  case OP_and64:
  case OP_or32:
  case OP_or64:
  case OP_xor32:
  case OP_xor64: return bitwise(nodes, op, s[0], s[1]);
  case OP_shift_right32:
  case OP_shift_right64: return shifted_right(nodes, op, mode, s[0], s[1]);
  case OP_permute: return permuted(nodes, mode, s);
  default: return no_pattern;
  }
}

Pattern pattern_apply(Nodes *nodes, IrOp op, Mode mode, const Pattern sources[]) {
  const Node *values[IR_MOST_SOURCES];
  for (uint32_t s = 0; s < ir_operations[op].source_count; s++) values[s] = pattern_value(nodes, &sources[s]);
  const Node *whole = node_apply(nodes, op, mode, values);
  if (whole->uniform) return (Pattern){whole};
  Pattern result = linear(nodes, op, mode, sources);
  if (!result.base && whole->fixed) return pattern_of(nodes, whole->fixed);
  if (!result.base) result = by_bits(nodes, op, mode, sources);
  return result.base ? result : (Pattern){whole};
}
