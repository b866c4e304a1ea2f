// Contraction. Where neither names a rounding mode, the manual lets ptxas fuse a multiply into an add or subtract, and
// it does. The rule here: fuse a product all of whose uses are such instructions in its own block.
#include "ir/passes.h"

typedef struct {
  uint32_t uses, fusable_uses;
  uint32_t written;             // the position of the latest write
  const IrInstruction *product; // the fusable multiply that is its only definition
} Facts;

static bool is_sum(const IrInstruction *instruction) {
  IrOp op = instruction->op;
  return instruction->mode & MODE_FUSABLE &&
         (op == OP_float_add32 || op == OP_float_add64 || op == OP_float_subtract32 || op == OP_float_subtract64);
}

// The multiply behind one source of a sum, if its factors are still in their registers.
static const IrInstruction *product_behind(const Facts *facts, const IrInstruction *sum, uint32_t side,
                                           uint32_t block_start) {
  const IrOperand *source = &ir_sources(sum)[side];
  if (source->kind != OPERAND_REGISTER) return NULL;
  const Facts *own = &facts[source->index];
  if (!own->product || own->written < block_start || (own->product->mode ^ sum->mode) & MODE_FLUSH) return NULL;
  for (uint32_t f = 0; f < 2; f++) {
    const IrOperand *factor = &ir_sources(own->product)[f];
    if (factor->kind == OPERAND_REGISTER && facts[factor->index].written >= own->written) return NULL;
  }
  return own->product;
}

static void fuse(Arena *arena, IrInstruction *sum, uint32_t side, const IrInstruction *product) {
  bool subtracts = sum->op == OP_float_subtract32 || sum->op == OP_float_subtract64;
  Mode mode = (sum->mode & ~(Mode)MODE_FUSABLE) | (!subtracts ? 0 : side ? FMA_NEGATE_PRODUCT : FMA_NEGATE_ADDEND);
  const IrOperand *factors = ir_sources(product);
  IrInstruction fused = ir_make(arena, sum, ir_sized(OP_float_fma32, sum->operands->class), mode, 1,
                                IR_OPERANDS(*sum->operands, factors[0], factors[1], ir_sources(sum)[!side]));
  fused.weight = sum->weight;
  *sum = fused;
}

// The first sweep counts the uses of each product that could be fused, and the second fuses.
static void sweep(Arena *arena, IrFunction *function, Facts *facts, const uint32_t *definitions, uint32_t *position) {
  bool counting = *position == 0;
  EACH (block, function->blocks) {
    uint32_t block_start = ++*position;
    EACH (instruction, block->code) {
      const IrOperand *sources = ir_sources(instruction);
      for (uint32_t s = 0; counting && s < instruction->source_count; s++)
        if (sources[s].kind == OPERAND_REGISTER) facts[sources[s].index].uses++;
      for (uint32_t side = 0; side < 2 && is_sum(instruction); side++) {
        const IrInstruction *product = product_behind(facts, instruction, side, block_start);
        if (!product) continue;
        Facts *own = &facts[sources[side].index];
        if (counting) own->fusable_uses++;
        else if (own->uses == own->fusable_uses) fuse(arena, instruction, side, product);
      }
      ++*position;
      bool multiplies = instruction->op == OP_float_multiply32 || instruction->op == OP_float_multiply64;
      bool fusable = multiplies && (instruction->mode & (MODE_FUSABLE | MODE_SATURATE)) == MODE_FUSABLE;
      for (uint32_t r = 0; r < instruction->result_count; r++) {
        uint32_t index = instruction->operands[r].index;
        facts[index].written = *position;
        facts[index].product = fusable && definitions[index] == 1 ? instruction : NULL;
      }
    }
  }
}

void ir_contract(Arena *arena, IrFunction *function) {
  Arena scratch = {0};
  Facts *facts = NEW(&scratch, Facts, function->registers.count);
  const uint32_t *definitions = ir_count_definitions(&scratch, function);
  uint32_t position = 0;
  sweep(arena, function, facts, definitions, &position);
  sweep(arena, function, facts, definitions, &position);
  arena_free(&scratch);
}
