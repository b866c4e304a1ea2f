// The intermediate representation: functions as the parser makes them, and programs as the engines run them.
//
// There are three register classes and no guards: the parser turns a predicated instruction into a branch around it,
// and 8- and 16-bit arithmetic into 32-bit. Weights keep the count of PTX instructions exact through all of that.
#pragma once
#include "base/arena.h"
#include "isa/mode.h"

#define IR_NONE UINT32_MAX

typedef enum : uint8_t { CLASS_PREDICATE, CLASS_B32, CLASS_B64, CLASS_COUNT } IrClass;

// The execution unit that an operation occupies.
typedef enum : uint8_t { UNIT_INTEGER, UNIT_SINGLE, UNIT_DOUBLE, UNIT_SPECIAL, UNIT_CONVERT } IrUnit;

typedef enum : uint16_t {
#define OPERATION(name, ...) OP_##name,
#include "isa/operations.def"
  OP_PURE_COUNT,
  OP_NOTHING = OP_PURE_COUNT, // keeps a weight
  OP_PARAMETER,               // d = the launch's parameter bytes at `offset`
  OP_SPECIAL,                 // d = the special register `offset`
  OP_SYMBOL,                  // d = the address of `symbol`; linking replaces it
  OP_STACK,                   // d = the local address of this function's frame
  OP_ACTIVE_MASK,             // d
  OP_BARRIER_RESULT,          // d = what the last reducing barrier gave
  OP_LOAD,                    // d... = [address + offset]
  OP_STORE,                   // [address + offset] = values...
  OP_ATOMIC,                  // {d} = [address + offset], b{, c}
  OP_FENCE,                   //
  OP_SHUFFLE,                 // d, in range = value, lane, control, members
  OP_VOTE,                    // d = predicate, members
  OP_WARP_SYNC,               // members
  OP_SERVICE,                 // {d} = the service `offset` applied to the sources
  OP_UNSUPPORTED,             // `text` says what; linking refuses it
  // Every block ends in exactly one of these.
  OP_JUMP,    // to next[0]
  OP_BRANCH,  // to next[0] where the predicate holds, else to next[1]
  OP_LOOP,    // a loop's only back edge, to next[0]; MODE_ORDERED where it may wait for another thread
  OP_BARRIER, // barrier, thread count or 0{, predicate}; then next[0]
  OP_CALL,    // to `symbol` (in a program, block next[1]) with a frame `offset` further on; returns to next[0]
  OP_RETURN,
  OP_EXIT,
} IrOp;

typedef enum {
  SPECIAL_THREAD_X, // these differ between the threads of a block
  SPECIAL_THREAD_Y,
  SPECIAL_THREAD_Z,
  SPECIAL_LANE,
  SPECIAL_WARP,
  SPECIAL_THREADS_X, // these are fixed by the block's shape
  SPECIAL_THREADS_Y,
  SPECIAL_THREADS_Z,
  SPECIAL_BLOCK_X,
  SPECIAL_BLOCK_Y,
  SPECIAL_BLOCK_Z,
  SPECIAL_BLOCKS_X,
  SPECIAL_BLOCKS_Y,
  SPECIAL_BLOCKS_Z,
  SPECIAL_MULTIPROCESSOR,
  SPECIAL_MULTIPROCESSORS,
  SPECIAL_RESIDENT_WARPS,
  SPECIAL_DYNAMIC_SHARED,
  SPECIAL_TOTAL_SHARED,
  SPECIAL_GRID,
  SPECIAL_COUNT
} IrSpecial;

typedef enum { SERVICE_PRINT, SERVICE_ASSERT, SERVICE_TRAP, SERVICE_CLOCK, SERVICE_TIME, SERVICE_SLEEP } IrService;

typedef enum : uint8_t {
  OPERAND_REGISTER,
  OPERAND_CONSTANT,
  OPERAND_VARIABLE, // the local address of a frame variable; linking replaces it
} IrOperandKind;

typedef struct {
  IrOperandKind kind;
  IrClass class;
  uint32_t index; // of the register or variable
  uint64_t value; // of the constant; a true predicate is ALL_LANES
} IrOperand;

// A line of the user's source, and the line that it was inlined into.
typedef struct IrSource {
  uint32_t file, line;
  const struct IrSource *caller;
} IrSource;

typedef enum { SYMBOL_GLOBAL, SYMBOL_CONSTANT, SYMBOL_SHARED, SYMBOL_FUNCTION, SYMBOL_KERNEL } IrSymbolKind;

// In an initialiser: the 8 bytes at `offset` have the target's address added.
typedef struct {
  uint64_t offset;
  struct IrSymbol *target;
} IrRelocation;

// A variable or function of a module.
typedef struct IrSymbol {
  const char *name;
  IrSymbolKind kind;
  bool defined, managed;
  uint32_t line, alignment;
  uint64_t size;
  LIST(char) initial; // the first bytes; the rest are zero
  LIST(IrRelocation) relocations;
  const char *unsupported;     // what stops it being used, or NULL
  struct IrFunction *function; // once parsed
} IrSymbol;

typedef struct {
  IrOp op;
  uint8_t result_count, source_count;
  Mode mode;
  uint32_t weight;     // PTX instructions that this stands for
  uint32_t line;       // in the PTX
  IrOperand *operands; // results, then sources
  int64_t offset;
  union {
    IrSymbol *symbol;
    const char *text;
    uint32_t site; // in a program: numbers the memory instructions
  };
  const IrSource *source;
} IrInstruction;

typedef struct {
  LIST(IrInstruction) code;
  uint32_t next[2];   // IR_NONE where unused
  IndexList live;     // the registers live on entry, ascending; from ir_find_liveness
  uint32_t first;     // in a program: the pc of code.items[0]
  uint32_t loop_head; // the first block of the innermost loop that holds this one, or IR_NONE
} IrBlock;

// A .local or .param variable in a function's frame.
typedef struct {
  uint32_t size, alignment, offset;
} IrVariable;

typedef struct {
  uint32_t offset, size;
} IrParameter;

typedef struct IrFunction {
  IrSymbol *symbol;
  LIST(IrBlock) blocks; // entered at 0
  LIST(IrClass) registers;
  // A device function's results and then its parameters come first. A call's sources are variables in that order.
  LIST(IrVariable) variables;
  uint32_t result_count, parameter_count;
  uint32_t architecture, architecture_line; // the newest sm_NN that an instruction needs, and the first that does
  // Of a kernel:
  LIST(IrParameter) parameters;
  uint32_t parameter_size;
  uint32_t most_threads, required_threads[3]; // launch bounds, or 0
} IrFunction;

// A kernel with everything that it calls. Blocks are ordered so that running the lowest pc first is the right
// schedule: callees before callers, a block after all that leads to it, and each loop in one piece.
typedef struct {
  const IrFunction *kernel;
  IrFunction code;
  uint32_t entry, exit; // blocks; the exit block is the last, and is the only one with OP_EXIT
  IrInstruction *instructions;
  uint32_t instruction_count, site_count;
  uint32_t *slots; // each register's offset in a warp's register file
  uint32_t register_bytes;
  LIST(IrSymbol *) symbols; // their addresses follow the parameters, 8 bytes each from `symbol_offset`
  uint32_t symbol_offset;
  uint32_t shared_size, dynamic_shared_offset; // static bytes, and where the dynamic ones start
  uint32_t local_size;                         // of each thread, without recursion
  bool recursive, polls, loops;
  bool local_escapes; // a generic address may be a local one
} IrProgram;

// The first shared address given to variables. Cards since Ampere keep the first KiB for the system too.
enum { IR_SHARED_BASE = 1024, IR_MOST_SOURCES = 4, IR_FRAME_HEADER = 8 };

typedef struct {
  const char *name;
  IrUnit unit;
  uint8_t source_count;
  IrClass result, sources[IR_MOST_SOURCES];
} IrOperation;
extern const IrOperation ir_operations[OP_PURE_COUNT];

static inline IrOperand ir_constant(IrClass class, uint64_t value) {
  return (IrOperand){OPERAND_CONSTANT, class, 0, class == CLASS_B64 ? value : (uint32_t)value};
}
static inline IrOperand ir_variable(uint32_t index) { return (IrOperand){OPERAND_VARIABLE, CLASS_B32, index, 0}; }
static inline IrOperand *ir_sources(const IrInstruction *i) { return i->operands + i->result_count; }
static inline IrInstruction *ir_terminator(const IrBlock *block) { return LAST(block->code); }
static inline uint32_t ir_class_bytes(IrClass class) {
  return class == CLASS_PREDICATE ? sizeof(Mask) : class == CLASS_B32 ? sizeof(u32x32) : sizeof(u64x32);
}
static inline bool ir_is_access(IrOp op) { return op == OP_LOAD || op == OP_STORE || op == OP_ATOMIC; }
static inline bool ir_is_collective(IrOp op) { return op == OP_SHUFFLE || op == OP_VOTE || op == OP_WARP_SYNC; }
static inline bool ir_is_move(IrOp op) { return op == OP_move32 || op == OP_move64 || op == OP_move_predicate; }
static inline IrOp ir_move(IrClass class) {
  return class == CLASS_PREDICATE ? OP_move_predicate : class == CLASS_B32 ? OP_move32 : OP_move64;
}
// The twin of a 32-bit operation that works on `class`.
static inline IrOp ir_sized(IrOp op32, IrClass class) { return (IrOp)(op32 + (class == CLASS_B64)); }

static inline bool ir_writes(const IrInstruction *instruction, const IrOperand *operand) {
  for (uint32_t r = 0; r < instruction->result_count && operand->kind == OPERAND_REGISTER; r++)
    if (instruction->operands[r].index == operand->index) return true;
  return false;
}

// The elements that one lane of a memory instruction accesses, and their bytes together.
static inline uint32_t ir_access_count(const IrInstruction *i) {
  return i->op == OP_LOAD ? i->result_count : i->op == OP_STORE ? i->source_count - 1U : 1;
}
static inline uint32_t ir_access_bytes(const IrInstruction *i) { return ir_access_count(i) * mode_size(i->mode); }

// A card moves an aligned vector of up to 16 bytes in one piece, and programs publish a flag and a value together that
// way. Only the slow path promises it.
static inline bool ir_is_indivisible(const IrInstruction *i) {
  return i->mode & MODE_ORDERED && i->op != OP_ATOMIC && (i->mode & MODE_SPACE) <= SPACE_GLOBAL &&
         (ir_access_count(i) > 1 || mode_size(i->mode) == 8);
}

// The successors of a block inside its own function.
static inline uint32_t ir_successor_count(const IrBlock *block) {
  IrOp op = ir_terminator(block)->op;
  return op == OP_BRANCH ? 2 : op == OP_RETURN || op == OP_EXIT ? 0 : 1;
}

IrOperand ir_new_register(Arena *arena, IrFunction *function, IrClass class);
uint32_t ir_new_block(Arena *arena, IrFunction *function);
// An instruction of no weight, placed where `like` is in the source, with a copy of the operands.
IrInstruction ir_make(Arena *arena, const IrInstruction *like, IrOp op, Mode mode, uint32_t result_count,
                      uint32_t operand_count, const IrOperand *operands);
#define IR_OPERANDS(...) COUNT(((IrOperand[]){__VA_ARGS__})), ((IrOperand[]){__VA_ARGS__})
// Whether leaving the instruction out changes nothing but its results.
bool ir_is_removable(const IrInstruction *instruction);
// The predecessors of each block.
IndexList *ir_predecessors(Arena *arena, const IrFunction *function);
// How many instructions write each register.
uint32_t *ir_count_definitions(Arena *arena, const IrFunction *function);
// A small set for each register: the union of what `result_set` gives for every instruction that writes it.
uint8_t *ir_propagate_sets(Arena *arena, const IrFunction *function,
                           uint8_t (*result_set)(const uint8_t *sets, const IrInstruction *instruction));
