// Lane patterns: how a value varies across the lanes of a warp.
//
//   value = base + lane + the sum over terms of scale * extend(term's base + term's lane)
//
// A `lane` part and a `scale` are fixed for the launch, so they cost the kernel nothing to compute or to keep. A `base`
// is what the kernel computes: a scalar where it is uniform, and otherwise a whole vector, with no lane part. Terms are
// 32-bit values inside a 64-bit one. Keeping them apart makes every step exact, however the 32 bits wrap.
#pragma once
#include "jit/node.h"

enum { PATTERN_MOST_TERMS = 2, PATTERN_COMPONENTS = 1 + PATTERN_MOST_TERMS };

typedef struct {
  const Node *scale, *base, *lane;
  Mode sign;
} Term;

typedef struct {
  const Node *base, *lane; // `lane` may be NULL
  uint32_t term_count;
  Term terms[PATTERN_MOST_TERMS];
} Pattern;

static inline bool pattern_is_uniform(const Pattern *p) { return p->base->uniform && !p->lane && !p->term_count; }
static inline bool pattern_is_varying(const Pattern *p) {
  return !p->base->uniform || (p->term_count && !p->terms->base->uniform);
}
// The parts that the kernel computes: the base, then each term's.
static inline const Node **pattern_component(Pattern *p, uint32_t index) {
  return index ? &p->terms[index - 1].base : &p->base;
}

Pattern pattern_of(Nodes *nodes, const Node *value);
// The value as one expression.
const Node *pattern_value(Nodes *nodes, const Pattern *pattern);
// Whether two patterns differ only in what the kernel computes.
bool pattern_alike(const Pattern *a, const Pattern *b);
// The result of a pure operation.
Pattern pattern_apply(Nodes *nodes, IrOp op, Mode mode, const Pattern sources[]);
