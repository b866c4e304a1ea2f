// Decoded instructions, and the handlers that run them. Each handler tail-calls the next, until one must return to
// the warp's scheduler.
#pragma once
#include "interp/interp.h"

typedef struct Step Step;

// One warp's turn.
typedef struct {
  const InterpCode *code;
  Block *block;
  uint32_t warp;
  uint32_t rival;  // the lowest pc of any other group that can run
  uint32_t budget; // back edges until the turn pauses
} Frame;

// Returns the step at which it stopped, which has not been run.
#define HANDLER(name)                                                                                                  \
  const Step *name(const Step *step, [[maybe_unused]] char *registers, [[maybe_unused]] const char *constants,         \
                   [[maybe_unused]] Mask active, [[maybe_unused]] Frame *frame)
typedef HANDLER(Handler);

// An operand is an offset into the registers, or an odd one into the constants.
struct Step {
  Handler *run;
  union {
    struct {
      Mode mode;
      uint32_t operands[1 + IR_MOST_SOURCES];
    };
    struct { // not pure
      const IrInstruction *instruction;
      const uint32_t *all;
    };
    struct { // a terminator
      uint32_t condition, weight, targets[2];
      const uint32_t *sources;
    };
  };
};

struct InterpCode {
  const IrProgram *program;
  Step *steps;           // by pc
  const char *constants; // one byte early, to take the odd offsets
};

#define GO(next) [[clang::musttail]] return (next)->run(next, registers, constants, active, frame)
#define SOURCE(offset) ((const Lanes *)(((offset) & 1 ? constants : registers) + (offset)))
#define SOURCE_PREDICATE(offset) (*(const Mask *)(((offset) & 1 ? constants : registers) + (offset)))
#define SOURCE_B32(offset) (SOURCE(offset)->b32)
#define SOURCE_B64(offset) (SOURCE(offset)->b64)

INLINE void write_PREDICATE(char *registers, uint32_t offset, Mask value, Mask active) {
  Mask *target = (Mask *)(registers + offset);
  *target = (value & active) | (*target & ~active);
}

#define WRITE(name, Type)                                                                                              \
  INLINE void name(char *registers, uint32_t offset, Type value, Mask active) {                                        \
    Type *target = (Type *)(registers + offset);                                                                       \
    if (LIKELY(active == ALL_LANES)) *target = value;                                                                  \
    else *target = LANES_SELECT(active, value, *target);                                                               \
  }
WRITE(write_B32, u32x32)
WRITE(write_B64, u64x32)
#undef WRITE

// Copies between an operand and a whole register of any class.
void step_read(const char *registers, const char *constants, uint32_t offset, IrClass class, Lanes *value);
void step_write(char *registers, uint32_t offset, IrClass class, const Lanes *value, Mask active);

extern Handler *const step_operations[OP_PURE_COUNT];                                     // operations.c
Handler step_nothing, step_parameter, step_special, step_state, step_fence, step_service; // machine.c
Handler *step_for_access(const IrInstruction *instruction);                               // memory.c
Handler step_collective;                                                                  // collective.c
Handler step_jump, step_branch, step_loop, step_stop;                                     // schedule.c

// Lets through the lanes waiting at .sync instructions whose members have all come. Returns whether there were any.
bool collective_release(Frame *frame);
