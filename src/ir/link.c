#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "ir/linker.h"
#include "ir/passes.h"
#include "isa/memory.h"

enum { LARGEST_SHARED = 1 << 24 };

bool link_refuse(Linker *linker, ErrorKind kind, const IrInstruction *instruction, const char *format, ...) {
  char text[sizeof linker->error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  error_set(linker->error, kind, "PTX line %u: %s", instruction->line, text);
  linker->error->line = instruction->line;
  return false;
}

Unit *link_unit(Linker *linker, IrSymbol *symbol) {
  Unit *unit = map_find(&linker->unit_of, (const void *)&symbol, sizeof(IrSymbol *));
  if (unit) return unit;
  unit = NEW(linker->arena, Unit, 1);
  unit->code.symbol = symbol;
  map_add(&linker->unit_of, linker->arena, (const void *)&unit->code.symbol, sizeof(IrSymbol *), unit);
  PUSH(linker->arena, linker->units, unit);
  return unit;
}

// Reading a register that nothing wrote is undefined. It gives 0 here, so that the engines agree.
static void clear_unwritten(Arena *arena, IrFunction *code) {
  IrBlock *entry = code->blocks.items, old = *entry;
  entry->code = (typeof(entry->code)){0};
  EACH (r, entry->live) {
    IrClass class = code->registers.items[*r];
    PUSH(arena, entry->code,
         ir_make(arena, old.code.items, ir_move(class), 0, 1,
                 IR_OPERANDS({OPERAND_REGISTER, class, *r, 0}, ir_constant(class, 0))));
  }
  EACH (instruction, old.code) PUSH(arena, entry->code, *instruction);
}

static bool build_unit(Linker *linker, Unit *unit, bool is_kernel) {
  Arena *arena = linker->arena;
  IrFunction *code = &unit->code;
  if (!link_expand(linker, unit)) return false;
  ir_simplify_flow(arena, code);
  ir_promote_variables(arena, code);
  if (!ir_order_blocks(arena, code, linker->error)) return false;
  ir_infer_spaces(arena, code);
  if (linker->loader->contract) ir_contract(arena, code);
  ir_remove_dead_code(code);
  ir_find_liveness(arena, code);
  clear_unwritten(arena, code);
  linker->program->polls |= ir_find_polling(code);
  return link_lay_out_frame(linker, unit, is_kernel);
}

// Copies a unit's blocks and registers into the program.
static void append_unit(Linker *linker, Unit *unit, uint32_t exit) {
  IrFunction *code = &linker->program->code;
  uint32_t first_register = code->registers.count, own_exit = unit->code.blocks.count - 1;
  unit->first_block = code->blocks.count;
  EACH (class, unit->code.registers) PUSH(linker->arena, code->registers, *class);
  for (uint32_t b = 0; b < own_exit; b++) {
    IrBlock block = unit->code.blocks.items[b];
    for (uint32_t s = 0; s < ir_successor_count(&block); s++)
      block.next[s] = block.next[s] == own_exit ? exit : unit->first_block + block.next[s];
    if (block.loop_head != IR_NONE) block.loop_head += unit->first_block;
    EACH (instruction, block.code)
      for (uint32_t o = 0; o < instruction->result_count + instruction->source_count; o++)
        if (instruction->operands[o].kind == OPERAND_REGISTER) instruction->operands[o].index += first_register;
    PUSH(linker->arena, code->blocks, block);
  }
}

// Orders the units callees first, by a depth-first search of the calls, which also finds recursion and the stack's
// size.
static void append_units(Linker *linker) {
  IrProgram *program = linker->program;
  EACH (unit, linker->units) program->exit += (*unit)->code.blocks.count - 1;
  typedef struct {
    Unit *unit;
    uint32_t block;
  } Visit;
  LIST(Visit) path = {0};
  PUSH(linker->arena, path, {linker->units.items[0], 0});
  while (path.count) {
    Visit *visit = LAST(path);
    Unit *unit = visit->unit;
    unit->open = unit->visited = true;
    if (visit->block == unit->code.blocks.count) {
      append_unit(linker, unit, program->exit);
      unit->open = false;
      path.count--;
      continue;
    }
    unit->stack_size = GREATER(unit->stack_size, unit->frame_size);
    const IrInstruction *last = ir_terminator(&unit->code.blocks.items[visit->block]);
    Unit *callee = last->op == OP_CALL ? link_unit(linker, last->symbol) : NULL;
    if (callee && !callee->visited) {
      PUSH(linker->arena, path, {callee, 0});
      continue;
    }
    visit->block++;
    if (!callee) continue;
    program->recursive |= callee->open;
    uint32_t deepest = LESSER(unit->frame_size + callee->stack_size, (uint32_t)LINK_LARGEST_FRAME);
    unit->stack_size = GREATER(unit->stack_size, deepest);
  }
  const Unit *kernel = linker->units.items[0];
  PUSH(linker->arena, program->code.blocks, *LAST(kernel->code.blocks));
  program->entry = kernel->first_block;
  program->local_size = kernel->stack_size;
}

// A shared variable's address, or the index of any other's in the program's `symbols`.
static bool place_symbol(Linker *linker, const IrInstruction *instruction, uint32_t *place) {
  IrProgram *program = linker->program;
  IrSymbol *symbol = instruction->symbol;
  typedef struct {
    IrSymbol *symbol;
    uint32_t place;
  } Placed;
  Placed *placed = map_find(&linker->place_of, (const void *)&symbol, sizeof(IrSymbol *));
  if (!placed) {
    placed = NEW(linker->arena, Placed, 1);
    *placed = (Placed){symbol, program->symbols.count};
    map_add(&linker->place_of, linker->arena, (const void *)&placed->symbol, sizeof(IrSymbol *), placed);
    if (symbol->kind != SYMBOL_SHARED) PUSH(linker->arena, program->symbols, symbol);
    else if (program->shared_size + symbol->size > LARGEST_SHARED)
      return link_refuse(linker, ERROR_INPUT, instruction, "%s is larger than any card's shared memory", symbol->name);
    else {
      placed->place = (uint32_t)align_up(IR_SHARED_BASE + program->shared_size, symbol->alignment);
      program->shared_size = placed->place + (uint32_t)symbol->size - IR_SHARED_BASE;
    }
  }
  *place = placed->place;
  return true;
}

static bool resolve_symbol(Linker *linker, IrInstruction *instruction) {
  const IrSymbol *symbol = instruction->symbol;
  IrProgram *program = linker->program;
  if (symbol->unsupported) return link_refuse(linker, ERROR_UNSUPPORTED, instruction, "%s", symbol->unsupported);
  if (!symbol->defined && symbol->kind != SYMBOL_SHARED)
    return link_refuse(linker, ERROR_UNSUPPORTED, instruction, "the external symbol %s is not supported", symbol->name);
  uint32_t place = program->dynamic_shared_offset;
  if (symbol->defined && !place_symbol(linker, instruction, &place)) return false;
  if (symbol->kind == SYMBOL_SHARED) {
    uint32_t weight = instruction->weight;
    *instruction = ir_make(linker->arena, instruction, OP_move32, 0, 1,
                           IR_OPERANDS(*instruction->operands, ir_constant(CLASS_B32, place)));
    instruction->weight = weight;
  } else {
    instruction->op = OP_PARAMETER;
    instruction->mode = mode_of_size(8);
    instruction->offset = program->symbol_offset + 8 * (int64_t)place;
  }
  return true;
}

// Dynamic shared memory follows the static, so its arrays are resolved last.
static bool resolve_symbols(Linker *linker) {
  IrProgram *program = linker->program;
  uint32_t alignment = 16;
  for (int dynamic = 0; dynamic < 2; dynamic++) {
    for (uint32_t pc = 0; pc < program->instruction_count; pc++) {
      IrInstruction *instruction = &program->instructions[pc];
      if (instruction->op != OP_SYMBOL) continue;
      if (!dynamic && !instruction->symbol->defined) alignment = GREATER(alignment, instruction->symbol->alignment);
      else if (!resolve_symbol(linker, instruction)) return false;
    }
    program->dynamic_shared_offset = (uint32_t)align_up(IR_SHARED_BASE + program->shared_size, alignment);
  }
  return true;
}

static void flatten(Linker *linker) {
  IrProgram *program = linker->program;
  EACH (block, program->code.blocks) {
    block->first = program->instruction_count;
    program->instruction_count += block->code.count;
    if (ir_terminator(block)->op == OP_CALL)
      block->next[1] = link_unit(linker, ir_terminator(block)->symbol)->first_block;
  }
  program->instructions = NEW(linker->arena, IrInstruction, program->instruction_count);
  EACH (block, program->code.blocks) {
    block->code.items =
        memcpy(program->instructions + block->first, block->code.items, block->code.count * sizeof(IrInstruction));
    block->code.capacity = block->code.count;
    EACH (instruction, block->code) {
      if (ir_is_access(instruction->op)) instruction->site = program->site_count++;
      program->loops |= instruction->op == OP_LOOP;
      for (uint32_t s = 0; s < instruction->source_count; s++)
        program->local_escapes |= ir_sources(instruction)[s].value == LOCAL_APERTURE;
    }
  }
}

IrProgram *ir_link(Arena *arena, IrSymbol *kernel, const IrLoader *loader, Error *error) {
  if (!loader->load(loader->context, kernel, error)) return NULL;
  IrProgram *program = NEW(arena, IrProgram, 1);
  program->kernel = kernel->function;
  program->symbol_offset = (uint32_t)align_up(kernel->function->parameter_size, 8);
  Linker linker = {.arena = arena, .loader = loader, .error = error, .program = program};
  link_unit(&linker, kernel);
  for (uint32_t u = 0; u < linker.units.count; u++)
    if (!build_unit(&linker, linker.units.items[u], u == 0)) return NULL;
  append_units(&linker);
  flatten(&linker);
  if (!resolve_symbols(&linker)) return NULL;
  ir_find_liveness(arena, &program->code);
  ir_assign_slots(arena, program);
  return program;
}
