// When a loop that may be waiting for another thread gives way. Both engines ask at each of its back edges.
#pragma once
#include "isa/lanes.h"

typedef struct {
  Mask lanes;
  uint32_t unchanged, turns;
} Spin;

// While lanes keep leaving the loop, as they do from a compare-and-swap loop, it is getting somewhere.
INLINE bool isa_spin_gives_way(Spin *spin, Mask lanes) {
  enum { PATIENCE = 16, LONGEST_TURN = 1024 };
  spin->unchanged = lanes == spin->lanes ? spin->unchanged + 1 : 0;
  spin->lanes = lanes;
  if (++spin->turns < LONGEST_TURN && spin->unchanged < PATIENCE) return false;
  *spin = (Spin){0};
  return true;
}
