// The groups of lanes in a warp.
#include "exec/state.h"

void warp_clear(Warp *warp) {
  warp->group_count = 0;
  warp->frames = 0;
}

void warp_add(Warp *warp, Group group) {
  uint32_t at = warp->group_count;
  for (; at && warp->groups[at - 1].pc <= group.pc; at--) {
    Group *other = &warp->groups[at - 1];
    if (other->pc != group.pc || other->wait != group.wait) continue;
    other->lanes |= group.lanes;
    return;
  }
  for (uint32_t g = warp->group_count++; g > at; g--) warp->groups[g] = warp->groups[g - 1];
  warp->groups[at] = group;
}

Group warp_remove(Warp *warp, uint32_t index) {
  Group group = warp->groups[index];
  for (warp->group_count--; index < warp->group_count; index++) warp->groups[index] = warp->groups[index + 1];
  return group;
}

Mask warp_lanes_waiting(const Warp *warp, Wait wait) {
  Mask lanes = 0;
  for (uint32_t g = 0; g < warp->group_count; g++) lanes |= warp->groups[g].wait == wait ? warp->groups[g].lanes : 0;
  return lanes;
}

Mask warp_lanes(const Warp *warp) {
  Mask lanes = 0;
  for (uint32_t g = 0; g < warp->group_count; g++) lanes |= warp->groups[g].lanes;
  return lanes;
}
