// Memory instructions: the footprint of each, and the layout that a launch's offsets allow.
#include "jit/plan.h"

enum { LARGEST_EXTENT = 1 << 29, LARGEST_STRIDE = 32 };

// Every lane's term is the least lane's plus a fixed distance, unless it wraps in between, which the guard rules out.
static Footprint find_footprint(Nodes *nodes, const Pattern *address) {
  bool wide = address->base->key.class == CLASS_B64;
  const Node *start = address->base, *guard = NULL;
  const Node *distances = !address->lane ? node_constant(nodes, CLASS_B64, 0)
                          : wide         ? address->lane
                                         : NODE(OP_widen, MODE_SIGNED, address->lane);
  for (const Term *term = address->terms; term < address->terms + address->term_count; term++) {
    const Node *lane = term->lane ? term->lane : node_constant(nodes, CLASS_B32, 0);
    const Node *least = node_least(nodes, lane, MODE_SIGNED), *above = node_subtract(nodes, lane, least);
    const Node *lowest = node_add(nodes, term->base, least);
    const Node *top = node_constant(nodes, CLASS_B32, term->sign ? INT32_MAX : UINT32_MAX);
    const Node *fits = NODE(OP_compare32, COMPARE_LESS | COMPARE_EQUAL | term->sign, lowest,
                            node_subtract(nodes, top, node_greatest(nodes, above, 0)));
    guard = guard ? NODE(OP_and_predicate, 0, guard, fits) : fits;
    start = node_add(nodes, start, node_multiply(nodes, NODE(OP_widen, term->sign, lowest), term->scale));
    distances = node_add(nodes, distances, node_multiply(nodes, NODE(OP_widen, 0, above), term->scale));
  }
  const Node *least = node_least(nodes, distances, MODE_SIGNED), *offsets = node_subtract(nodes, distances, least);
  return (Footprint){node_add(nodes, start, wide ? least : NODE(OP_narrow, 0, least)), guard,
                     NODE(OP_narrow, 0, offsets), node_greatest(nodes, offsets, 0)};
}

void site_plan(Plan *plan, PlanSite *site, const IrInstruction *instruction) {
  Nodes *nodes = &plan->nodes;
  const IrOperand *base = ir_sources(instruction);
  Pattern parts[] = {plan_operand(plan, base), {node_constant(nodes, base->class, (uint64_t)instruction->offset)}};
  site->instruction = instruction;
  site->address = instruction->offset ? pattern_apply(nodes, ir_sized(OP_add32, base->class), 0, parts) : parts[0];
  site->value = pattern_value(nodes, &site->address);
  if (!pattern_is_varying(&site->address)) site->footprint = find_footprint(nodes, &site->address);
}

// A site's offsets in each warp.
typedef struct {
  const Nodes *nodes;
  u32x32 offsets[BLOCK_MOST_WARPS];
} Survey;

static bool has_runs(const Survey *survey, uint32_t width, int32_t stride) {
  for (uint32_t warp = 0; warp < survey->nodes->warp_count; warp++) {
    u32x32 offsets = survey->offsets[warp], starts = lanes_permute(offsets, LANE_INDEX & -width);
    if (LANES_MASK(offsets != starts + LANE_INDEX % width * (uint32_t)stride) &
        block_lanes(survey->nodes->thread_count, warp))
      return false;
  }
  return true;
}

static uint32_t ragged_runs(const Survey *survey, uint32_t size, uint32_t width) {
  uint32_t most = 0;
  for (uint32_t warp = 0; warp < survey->nodes->warp_count; warp++)
    for (uint32_t first = 0; first < WARP_SIZE; first += width) {
      u32x32 starts = survey->offsets[warp] - LANE_INDEX * size;
      uint32_t count = 0;
      for (Mask rest = block_lanes(survey->nodes->thread_count, warp) & lowest_lanes(width) << first; rest; count++)
        rest &= LANES_MASK(starts != starts[first_lane(rest)]);
      most = GREATER(most, count);
    }
  return most;
}

// In order of cost.
static Layout choose(const Survey *survey, const IrInstruction *instruction, uint32_t extent) {
  if (instruction->op == OP_ATOMIC) return (Layout){LAYOUT_SCATTERED};
  uint32_t size = mode_size(instruction->mode), bytes = ir_access_bytes(instruction),
           rows = (extent + bytes + 127) / 128;
  int32_t stride = (int32_t)(survey->offsets[0][1] - survey->offsets[0][0]);
  bool loads = instruction->op == OP_LOAD, near = loads && size == 4;
  bool regular = loads ? stride >= -LARGEST_STRIDE && stride <= LARGEST_STRIDE && stride <= 8 * (int32_t)size
                       : stride == (int32_t)bytes;
  if (!extent) return (Layout){LAYOUT_RUNS, WARP_SIZE, 0};
  for (uint32_t width = WARP_SIZE; width >= 4; width /= 2) {
    if (near && width < 16 && rows <= 16 / width / 2) return (Layout){LAYOUT_NEAR, (uint8_t)rows};
    if (regular && has_runs(survey, width, stride)) return (Layout){LAYOUT_RUNS, (uint8_t)width, (int8_t)stride};
  }
#ifdef __AVX512BW__
  bool spaced = !loads && bytes == size && stride > 0 && stride <= LARGEST_STRIDE && stride <= 8 * (int32_t)size;
  if (spaced && has_runs(survey, WARP_SIZE, stride)) return (Layout){LAYOUT_RUNS, WARP_SIZE, (int8_t)stride};
#endif
  uint32_t runs = bytes == size ? ragged_runs(survey, size, layout_ragged_lanes(instruction)) : WARP_SIZE;
  if (runs <= LAYOUT_MOST_RAGGED) return (Layout){LAYOUT_RAGGED, (uint8_t)runs};
  return near && rows <= 4 ? (Layout){LAYOUT_NEAR, (uint8_t)rows} : (Layout){LAYOUT_SCATTERED};
}

Layout site_layout(const Plan *plan, const PlanSite *site, Evaluator *evaluators, uint32_t shared_limit, bool general,
                   uint32_t *extent) {
  const Footprint *footprint = &site->footprint;
  const Layout checked = {LAYOUT_CHECKED};
  *extent = 0;
  if (!footprint->start || (site->instruction->mode & MODE_SPACE) == SPACE_LOCAL) return checked;
  if (general && footprint->offsets->by_parameter) return checked;
  bool shared = (site->instruction->mode & MODE_SPACE) == SPACE_SHARED;
  const Node *start =
      shared && footprint->start->fixed && !footprint->start->fixed->by_parameter ? footprint->start->fixed : NULL;
  uint32_t bytes = ir_access_bytes(site->instruction), greatest = 0;
  Survey survey = {&plan->nodes};
  for (uint32_t warp = 0; warp < plan->nodes.warp_count; warp++) {
    uint64_t own = evaluate(&evaluators[warp], footprint->extent)->b64[0];
    uint64_t first = start ? evaluate(&evaluators[warp], start)->b32[0] : 0;
    survey.offsets[warp] = evaluate(&evaluators[warp], footprint->offsets)->b32;
    if (own >= LARGEST_EXTENT || LANES_MASK(survey.offsets[warp] % bytes != 0)) return checked;
    // Lanes that are out of bounds must be inactive, and only the checked form looks at that.
    if (shared && (first + own >= shared_limit || first % bytes)) return checked;
    greatest = GREATER(greatest, (uint32_t)own);
  }
  Layout layout = choose(&survey, site->instruction, greatest);
  layout.proved = start != NULL;
  *extent = greatest;
  return layout;
}
