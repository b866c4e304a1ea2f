// Inlining. Calls are inlined while the program stays small; recursion and the rest become real calls.
#include <string.h>

#include "ir/linker.h"

enum { INLINING_BUDGET = 50000, ALWAYS_INLINED = 24, DEEPEST_INLINING = 100, LARGEST_PROGRAM = 4000000 };

// The device runtime's functions: their sources are the first arguments, and any result is 32 bits.
static const struct {
  const char *name;
  IrService service;
  uint32_t result_count, parameter_count, used_count;
} services[] = {{"vprintf", SERVICE_PRINT, 1, 2, 2}, {"__assertfail", SERVICE_ASSERT, 0, 5, 4}};

// One copy of a function inside a unit.
typedef struct Instance {
  const IrFunction *function;
  const struct Instance *caller;
  uint32_t depth;
  uint32_t *variables, *registers; // the unit's for each of the function's; registers plus one, made on first use
  uint32_t first_block, return_block, frame_top;
  const IrSource *call_source;
} Instance;

static bool expand(Linker *linker, Unit *unit, Instance *instance);

static void append(Linker *linker, Unit *unit, uint32_t block, IrInstruction instruction) {
  PUSH(linker->arena, unit->code.blocks.items[block].code, instruction);
}

static void jump(Linker *linker, Unit *unit, uint32_t block, const IrInstruction *like, uint32_t target) {
  IrInstruction instruction = ir_make(linker->arena, like, OP_JUMP, 0, 0, 0, NULL);
  instruction.weight = like->weight;
  append(linker, unit, block, instruction);
  unit->code.blocks.items[block].next[0] = target;
}

static const IrSource *inlined_source(Arena *arena, const IrSource *source, const IrSource *call) {
  if (!source || !call) return source ? source : call;
  IrSource *joined = NEW(arena, IrSource, 1);
  *joined = (IrSource){source->file, source->line, call->caller ? call->caller : call};
  return joined;
}

static IrInstruction translate(Linker *linker, Unit *unit, Instance *instance, const IrInstruction *original) {
  IrInstruction copy = *original;
  uint32_t count = copy.result_count + copy.source_count;
  copy.operands = NEW(linker->arena, IrOperand, count);
  copy.source = inlined_source(linker->arena, copy.source, instance->call_source);
  for (uint32_t o = 0; o < count; o++) {
    IrOperand operand = original->operands[o];
    if (operand.kind == OPERAND_VARIABLE) operand.index = instance->variables[operand.index];
    if (operand.kind == OPERAND_REGISTER) {
      uint32_t *known = &instance->registers[operand.index];
      if (!*known) *known = ir_new_register(linker->arena, &unit->code, operand.class).index + 1;
      operand.index = *known - 1;
    }
    copy.operands[o] = operand;
  }
  return copy;
}

// Loads `value` from a variable, or stores it there.
static void access_variable(Linker *linker, Unit *unit, uint32_t block, const IrInstruction *like, IrOp op,
                            IrOperand value, IrOperand variable, uint32_t offset, uint32_t size) {
  Mode mode = SPACE_LOCAL | mode_of_size(size);
  IrInstruction access = op == OP_LOAD ? ir_make(linker->arena, like, op, mode, 1, IR_OPERANDS(value, variable))
                                       : ir_make(linker->arena, like, op, mode, 0, IR_OPERANDS(variable, value));
  access.offset = offset;
  append(linker, unit, block, access);
}

static bool call_service(Linker *linker, Unit *unit, uint32_t block, const IrInstruction *call, uint32_t after) {
  const IrOperand *arguments = ir_sources(call);
  for (uint32_t s = 0; s < COUNT(services); s++) {
    uint32_t results = services[s].result_count, count = results + services[s].used_count;
    if (strcmp(services[s].name, call->symbol->name) != 0) continue;
    if (call->source_count != results + services[s].parameter_count)
      return link_refuse(linker, ERROR_INPUT, call, "the wrong number of arguments for %s", call->symbol->name);
    IrOperand values[1 + IR_MOST_SOURCES];
    for (uint32_t a = 0; a < count; a++) {
      uint32_t size = a >= results && unit->code.variables.items[arguments[a].index].size == 8 ? 8 : 4;
      values[a] = ir_new_register(linker->arena, &unit->code, size == 8 ? CLASS_B64 : CLASS_B32);
      if (a >= results) access_variable(linker, unit, block, call, OP_LOAD, values[a], arguments[a], 0, size);
    }
    IrInstruction service = ir_make(linker->arena, call, OP_SERVICE, 0, results, count, values);
    service.offset = services[s].service;
    append(linker, unit, block, service);
    if (results) access_variable(linker, unit, block, call, OP_STORE, values[0], arguments[0], 0, 4);
    jump(linker, unit, block, call, after);
    return true;
  }
  return link_refuse(linker, ERROR_UNSUPPORTED, call, "a call to the external function %s is not supported",
                     call->symbol->name);
}

static uint32_t place_variable(IrVariable variable, uint32_t *top) {
  uint32_t offset = (uint32_t)align_up(*top, variable.alignment);
  *top = LESSER(offset + variable.size, 2U * LINK_LARGEST_FRAME); // too large already, and must not wrap
  return offset;
}

// Arguments go to, and results come from, the start of the callee's frame.
static void call_really(Linker *linker, Unit *unit, uint32_t block, IrInstruction call, uint32_t after) {
  const IrFunction *callee = call.symbol->function;
  uint32_t landing = ir_new_block(linker->arena, &unit->code), top = IR_FRAME_HEADER;
  IrOperand outgoing = ir_variable(unit->outgoing);
  for (uint32_t a = 0; a < call.source_count; a++) {
    IrVariable formal = callee->variables.items[a];
    IrOperand actual = ir_sources(&call)[a];
    uint32_t offset = place_variable(formal, &top), step = LESSER(formal.alignment, 8U);
    step = LESSER(step, unit->code.variables.items[actual.index].alignment);
    while (formal.size % step) step /= 2;
    bool result = a < callee->result_count;
    for (uint32_t at = 0; at < formal.size; at += step) {
      IrOperand value = ir_new_register(linker->arena, &unit->code, step == 8 ? CLASS_B64 : CLASS_B32);
      uint32_t where = result ? landing : block;
      access_variable(linker, unit, where, &call, OP_LOAD, value, result ? outgoing : actual, at + result * offset,
                      step);
      access_variable(linker, unit, where, &call, OP_STORE, value, result ? actual : outgoing, at + !result * offset,
                      step);
    }
  }
  link_unit(linker, call.symbol);
  call.source_count = 0;
  append(linker, unit, block, call);
  unit->code.blocks.items[block].next[0] = landing;
  call.weight = 0;
  jump(linker, unit, landing, &call, after);
}

static bool check_arguments(Linker *linker, const Unit *unit, const IrInstruction *call) {
  const IrFunction *callee = call->symbol->function;
  bool matches = call->source_count == callee->result_count + callee->parameter_count;
  for (uint32_t a = 0; matches && a < call->source_count; a++)
    matches = unit->code.variables.items[ir_sources(call)[a].index].size >= callee->variables.items[a].size;
  return matches || link_refuse(linker, ERROR_INPUT, call, "the arguments do not match %s", call->symbol->name);
}

static bool expand_call(Linker *linker, Unit *unit, Instance *caller, uint32_t block, IrInstruction call,
                        uint32_t after) {
  if (!call.symbol->defined) return call_service(linker, unit, block, &call, after);
  if (!linker->loader->load(linker->loader->context, call.symbol, linker->error)) return false;
  if (!check_arguments(linker, unit, &call)) return false;
  const IrFunction *callee = call.symbol->function;
  uint32_t size = 0;
  EACH (b, callee->blocks) size += b->code.count;
  bool inlines = caller->depth < DEEPEST_INLINING &&
                 linker->instruction_count + size <= (size <= ALWAYS_INLINED ? 2 : 1) * INLINING_BUDGET;
  for (const Instance *outer = caller; outer; outer = outer->caller) inlines &= outer->function != callee;
  if (!inlines) {
    call_really(linker, unit, block, call, after);
    return true;
  }
  Instance instance = {callee,
                       caller,
                       caller->depth + 1,
                       .return_block = after,
                       .frame_top = caller->frame_top,
                       .call_source = call.source};
  instance.variables = NEW(linker->arena, uint32_t, callee->variables.count);
  for (uint32_t a = 0; a < call.source_count; a++) instance.variables[a] = ir_sources(&call)[a].index;
  jump(linker, unit, block, &call, unit->code.blocks.count);
  return expand(linker, unit, &instance);
}

static bool expand_block(Linker *linker, Unit *unit, Instance *instance, uint32_t index) {
  const IrBlock *original = &instance->function->blocks.items[index];
  uint32_t block = instance->first_block + index;
  for (uint32_t s = 0; s < ir_successor_count(original); s++)
    unit->code.blocks.items[block].next[s] = instance->first_block + original->next[s];
  EACH (instruction, original->code) {
    IrInstruction copy = translate(linker, unit, instance, instruction);
    if (copy.op == OP_UNSUPPORTED) return link_refuse(linker, ERROR_UNSUPPORTED, &copy, "%s", copy.text);
    if (copy.op == OP_CALL)
      return expand_call(linker, unit, instance, block, copy, instance->first_block + original->next[0]);
    bool exits = copy.op == OP_EXIT || (copy.op == OP_RETURN && unit == linker->units.items[0] && !instance->caller);
    copy.weight *= !exits; // the exit block counts it
    if (exits) jump(linker, unit, block, &copy, 1);
    else if (copy.op == OP_RETURN && instance->caller) jump(linker, unit, block, &copy, instance->return_block);
    else append(linker, unit, block, copy);
  }
  return true;
}

// An instance's variables lie above its caller's, so instances that are not open together share memory.
static void place_variables(Linker *linker, Unit *unit, Instance *instance) {
  const IrFunction *function = instance->function;
  uint32_t first = instance->caller ? function->result_count + function->parameter_count : 0;
  for (uint32_t v = first; v < function->variables.count; v++) {
    IrVariable variable = function->variables.items[v];
    variable.offset = place_variable(variable, &instance->frame_top);
    instance->variables[v] = unit->code.variables.count;
    PUSH(linker->arena, unit->code.variables, variable);
  }
  if (instance->caller) return;
  unit->outgoing = unit->code.variables.count;
  PUSH(linker->arena, unit->code.variables, {0, LINK_FRAME_ALIGNMENT, 0}); // no size, so it is never promoted
}

static bool expand(Linker *linker, Unit *unit, Instance *instance) {
  const IrFunction *function = instance->function;
  EACH (block, function->blocks) linker->instruction_count += block->code.count;
  if (linker->instruction_count > LARGEST_PROGRAM)
    return error_set(linker->error, ERROR_UNSUPPORTED, "it has more than the limit of %d instructions",
                     LARGEST_PROGRAM);
  IrFunction *whole = &linker->program->code;
  if (function->architecture > whole->architecture) {
    whole->architecture = function->architecture;
    whole->architecture_line = function->architecture_line;
  }
  Arena scratch = {0};
  instance->registers = NEW(&scratch, uint32_t, function->registers.count);
  instance->first_block = unit->code.blocks.count;
  place_variables(linker, unit, instance);
  for (uint32_t b = 0; b < function->blocks.count; b++) ir_new_block(linker->arena, &unit->code);
  bool expanded = true;
  for (uint32_t b = 0; expanded && b < function->blocks.count; b++) expanded = expand_block(linker, unit, instance, b);
  arena_free(&scratch);
  return expanded;
}

bool link_expand(Linker *linker, Unit *unit) {
  const IrFunction *function = unit->code.symbol->function;
  unit->code.result_count = function->result_count;
  unit->code.parameter_count = function->parameter_count;
  // Block 0 is an entry that no loop returns to, and block 1 the exit.
  IrInstruction start = {.line = unit->code.symbol->line};
  jump(linker, unit, ir_new_block(linker->arena, &unit->code), &start, 2);
  append(linker, unit, ir_new_block(linker->arena, &unit->code),
         ir_make(linker->arena, &start, OP_EXIT, 0, 0, 0, NULL));
  Instance instance = {function, .frame_top = unit == linker->units.items[0] ? 0 : IR_FRAME_HEADER};
  instance.variables = NEW(linker->arena, uint32_t, function->variables.count);
  return expand(linker, unit, &instance);
}
