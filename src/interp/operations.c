// A handler for each pure operation, made from its row in the table.
#include "interp/step.h"
#include "isa/semantics.h"

#define SOURCES1(a) SOURCE_##a(step->operands[1])
#define SOURCES2(a, b) SOURCES1(a), SOURCE_##b(step->operands[2])
#define SOURCES3(a, b, c) SOURCES2(a, b), SOURCE_##c(step->operands[3])
#define SOURCES4(a, b, c, d) SOURCES3(a, b, c), SOURCE_##d(step->operands[4])
#define FIFTH(a, b, c, d, e, ...) e
#define SOURCES(...) FIFTH(__VA_ARGS__, SOURCES4, SOURCES3, SOURCES2, SOURCES1, )(__VA_ARGS__)

#define DEFINE(handler, function, result, ...)                                                                         \
  static HANDLER(handler) {                                                                                            \
    write_##result(registers, step->operands[0], function(SOURCES(__VA_ARGS__), step->mode), active);                  \
    GO(step + 1);                                                                                                      \
  }
#define OPERATION(name, unit, ...) DEFINE(run_##name, isa_##name, __VA_ARGS__)
#include "isa/operations.def"

Handler *const step_operations[OP_PURE_COUNT] = {
#define OPERATION(name, ...) run_##name,
#include "isa/operations.def"
};

void interp_evaluate(IrOp op, Mode mode, Lanes *result, const Lanes *const sources[]) {
  const IrOperation *operation = &ir_operations[op];
  Lanes file[1 + IR_MOST_SOURCES];
  Step steps[2] = {{.run = step_operations[op], .mode = mode}, {.run = step_stop}};
  file[0].predicate = 0;
  for (uint32_t s = 0; s < operation->source_count; s++) {
    steps->operands[1 + s] = (1 + s) * sizeof(Lanes);
    step_read((const char *)sources[s], NULL, 0, operation->sources[s], &file[1 + s]);
  }
  steps->run(steps, (char *)file, NULL, ALL_LANES, NULL);
  step_read((const char *)file, NULL, 0, operation->result, result);
}
