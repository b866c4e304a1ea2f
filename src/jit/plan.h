// A plan: everything that the JIT knows of a kernel once the block's shape is given.
//
// Compiled code follows the interpreter's schedule. It goes through the blocks in order with a mask of active lanes,
// and lanes that branch further ahead are parked in a mask of their own until it gets there. A register that is
// written while parked lanes still need it must be blended, and so is varying; that is the only rule of divergence.
#pragma once
#include "jit/pattern.h"

typedef struct {
  Pattern pattern;   // in terms of the register's own variables
  const Node *value; // its exact bits
  uint32_t definitions;
  uint8_t zeros[PATTERN_COMPONENTS];
  bool varying;
  bool raw_nan; // any NaN in it stands for the canonical one
} PlanRegister;

// Consecutive blocks that run a thread at a time. Lanes enter only at the first.
typedef struct {
  uint32_t first, end;
  IndexList exits;   // the blocks that they leave for, ascending
  IndexList results; // the registers that they write and that are needed afterwards
} Span;

typedef struct {
  const Span *span;   // that starts here
  bool serial;        // it is in a span
  bool walks;         // it is in a loop where each thread walks its own stretch of memory
  IndexList parked;   // the later blocks at which lanes may be waiting while this one runs, ascending
  bool diverges;      // its branch
  bool waited_at;     // lanes may be parked here
  bool probed;        // it may be entered with no lanes
  bool in_tight_loop; // one with no barrier
  bool full;          // all 32 lanes are active
  IndexList dirty;    // where it suspends the warp: the registers to save
} PlanBlock;

// An access whose lanes keep fixed distances from each other.
typedef struct {
  const Node *start;   // the lowest lane's address, provided that `guard` holds
  const Node *guard;   // that no term wraps within the warp; NULL if none can
  const Node *offsets; // from there, fixed
  const Node *extent;  // the greatest offset, in 64 bits
} Footprint;

typedef struct {
  const IrInstruction *instruction;
  Pattern address;     // with the instruction's offset
  const Node *value;   // the same as one expression
  Footprint footprint; // `start` is NULL where there is none
} PlanSite;

typedef struct {
  Arena arena;
  const IrProgram *program;
  Nodes nodes;
  PlanRegister *registers;
  PlanBlock *blocks;
  LIST(Span) spans;
  PlanSite *sites; // `instruction` is NULL for those in a serial span, or outside the kernel's own code
  // By component, a register's index times PATTERN_COMPONENTS plus the part. Parked masks are spilled from offset 0.
  uint32_t *kept_offsets, *spill_offsets;
  uint32_t kept_size, spill_size;
  uint32_t *needed_by_parked, stamp; // see plan_enter_block
} Plan;

// Code that `counts` instructions has no serial spans, so that it counts as a warp would.
Plan *plan_create(const IrProgram *program, const uint32_t shape[3], bool counts);
void plan_destroy(Plan *plan);

// plan.c
Pattern plan_operand(Plan *plan, const IrOperand *operand);
// The pattern of a result before it is assigned. Its base is NULL where the emitter makes the value by itself.
Pattern plan_result(Plan *plan, const IrInstruction *instruction);
// Whether such a result is the same in all lanes.
bool plan_result_is_uniform(Plan *plan, const IrInstruction *instruction, uint32_t index);
// After this, plan_blends tells which registers need blending when that block writes them.
void plan_enter_block(Plan *plan, uint32_t block);
static inline bool plan_blends(const Plan *plan, uint32_t index) {
  return plan->needed_by_parked[index] == plan->stamp;
}
// The next block that has vector code, or begins a span.
static inline uint32_t plan_next_block(const Plan *plan, uint32_t block) {
  return plan->blocks[block].span ? plan->blocks[block].span->end : block + 1;
}
static inline bool node_is_variable(const Node *node) {
  return node->key.kind == NODE_SCALAR || node->key.kind == NODE_VECTOR;
}

// flow.c
// Where control goes when lanes go to `targets`: the first block in which any lanes may then be, or the exit.
uint32_t flow_next(const Plan *plan, uint32_t block, uint32_t first_target, uint32_t second_target);
// Passes the block's parked lanes on to what follows it. Returns whether an earlier block has learnt of more.
bool flow_propagate(Plan *plan, uint32_t block);
// The same for the lanes that leave a span.
uint32_t flow_after_span(const Plan *plan, const Span *span);
// Adds to an ascending set. Returns whether the value is new.
bool flow_insert(Arena *arena, IndexList *set, uint32_t value);
// Fills in `full` and `in_tight_loop`.
void flow_describe(Plan *plan);
static inline bool flow_suspends(const IrInstruction *last) {
  return last->op == OP_BARRIER || (last->op == OP_LOOP && last->mode & MODE_ORDERED);
}

// serial.c
// Chooses the spans, and makes their results varying. Returns whether there are any.
bool serial_find_spans(Plan *plan);

// nan.c
void nan_find_raw(Plan *plan);
// A pure instruction's mode, with MODE_RAW_NAN where its result allows that.
Mode nan_mode(const Plan *plan, const IrInstruction *instruction);
// Whether the instruction gives the same result whichever NaN a source holds.
bool nan_is_ignored_by(const Plan *plan, const IrInstruction *instruction);

// keep.c
void keep_assign(Plan *plan);
// The registers live just before `pc`, which is in `block`.
IndexList keep_live_at(const IrProgram *program, Arena *arena, uint32_t block, uint32_t pc);

// site.c
// How compiled code reaches memory. It is chosen from the offsets of a real launch.
typedef struct {
  enum : uint8_t {
    LAYOUT_CHECKED,   // form every lane's address and check it
    LAYOUT_RUNS,      // runs of `count` lanes, `stride` bytes apart within each
    LAYOUT_NEAR,      // anywhere within `count` rows of 128 bytes
    LAYOUT_RAGGED,    // contiguous runs that start at any lane, up to `count` in each 64 bytes' worth
    LAYOUT_SCATTERED, // anywhere within the extent
  } kind;
  uint8_t count;
  int8_t stride;
  bool proved; // in bounds and aligned in every warp
} Layout;
enum { LAYOUT_MOST_RAGGED = 4 };
static inline uint32_t layout_ragged_lanes(const IrInstruction *access) {
  return mode_size(access->mode) == 8 ? 8 : 16;
}
void site_plan(Plan *plan, PlanSite *site, const IrInstruction *instruction);
// `evaluators` has one for each warp. Gives the greatest extent too. `general` asks for a layout that suits any
// offsets.
Layout site_layout(const Plan *plan, const PlanSite *site, Evaluator *evaluators, uint32_t shared_limit, bool general,
                   uint32_t *extent);
