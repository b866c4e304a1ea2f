#include "jit/binding.h"

#include <stdlib.h>
#include <string.h>

// After this many variants, new ones get layouts that suit any arguments.
enum { MOST_VARIANTS = 6 };

void jit_release(JitBinding *binding) {
  if (!binding || --binding->references) return;
  arena_free(&binding->arena);
  free(binding);
}

void specialisation_release(Specialisation *specialisation) {
  for (int b = 0; b < KEPT_BINDINGS; b++) jit_release(specialisation->bindings[b]);
  for (int warp = 0; warp < BLOCK_MOST_WARPS; warp++) arena_free(&specialisation->evaluators[warp].arena);
  EACH (variant, specialisation->variants) free((*variant)->emitted.text);
  if (specialisation->plan) plan_destroy(specialisation->plan);
}

static bool suits(const JitBinding *binding, const Launch *launch) {
  bool same = binding->shared_limit == launch->shared_limit;
  EACH (byte, binding->assumed) same &= launch->parameters[byte->offset] == byte->value;
  return same;
}

// The variant with the layouts that this launch allows. It is made if `may_add`, and otherwise may be NULL.
static Variant *choose_variant(Specialisation *specialisation, JitBinding *binding, const Cache *cache,
                               const Launch *launch, bool general, bool may_add) {
  Plan *plan = specialisation->plan;
  uint32_t count = plan->program->site_count;
  Layout *layouts = NEW(&binding->arena, Layout, count);
  for (uint32_t s = 0; s < count; s++)
    if (plan->sites[s].instruction)
      layouts[s] = site_layout(plan, &plan->sites[s], specialisation->evaluators, launch->shared_limit, general,
                               &binding->extents[s]);
  EACH (variant, specialisation->variants)
    if (memcmp((*variant)->layouts, layouts, count * sizeof *layouts) == 0) return *variant;
  if (!may_add) return NULL;
  Variant *variant = NEW(&plan->arena, Variant, 1);
  variant->layouts = memcpy(NEW(&plan->arena, Layout, count), layouts, count * sizeof *layouts);
  variant->emitted = emit_kernel(plan, layouts, launch->counts);
  variant->failed = !variant->emitted.text;
  variant->key = cache_key(cache, (Bytes){variant->emitted.text, variant->emitted.size});
  PUSH(&plan->arena, specialisation->variants, variant);
  return variant;
}

static void fill_tables(JitBinding *binding, Evaluator *evaluators) {
  const Emitted *emitted = &binding->variant->emitted;
  uint32_t warps = binding->plan->nodes.warp_count;
  binding->tables = arena_allocate(&binding->arena, (size_t)warps * emitted->table_size, alignof(Lanes));
  for (uint32_t warp = 0; warp < warps; warp++)
    EACH (entry, emitted->entries) {
      IrClass class = entry->node->key.class;
      size_t size = entry->node->uniform ? (class == CLASS_B64 ? 8 : 4) : ir_class_bytes(class);
      memcpy(binding->tables + (size_t)warp * emitted->table_size + entry->offset,
             evaluate(&evaluators[warp], entry->node), size);
    }
}

static JitBinding *bind(Specialisation *specialisation, const Cache *cache, const Launch *launch) {
  static _Atomic uint64_t serials;
  const Plan *plan = specialisation->plan;
  JitBinding *binding = heap_allocate(sizeof *binding);
  *binding = (JitBinding){1, ++serials, .plan = plan, .shared_limit = launch->shared_limit};
  binding->extents = NEW(&binding->arena, uint32_t, plan->program->site_count);
  bool *read = NEW(&binding->arena, bool, launch->parameter_size);
  for (uint32_t warp = 0; warp < plan->nodes.warp_count; warp++) {
    Evaluator *evaluator = &specialisation->evaluators[warp];
    evaluator->parameters = launch->parameters;
    evaluator->parameters_read = read;
    evaluator_begin(evaluator, warp);
  }
  binding->variant =
      choose_variant(specialisation, binding, cache, launch, false, specialisation->variants.count < MOST_VARIANTS);
  if (!binding->variant) binding->variant = choose_variant(specialisation, binding, cache, launch, true, true);
  fill_tables(binding, specialisation->evaluators);
  for (uint32_t offset = 0; offset < launch->parameter_size; offset++)
    if (read[offset]) PUSH(&binding->arena, binding->assumed, {offset, launch->parameters[offset]});
  return binding;
}

JitBinding *binding_for(Specialisation *specialisation, const Cache *cache, const Launch *launch) {
  if (!specialisation->plan) specialisation->plan = plan_create(launch->program, specialisation->shape, launch->counts);
  JitBinding **bindings = specialisation->bindings;
  size_t at = 0;
  while (at < KEPT_BINDINGS && !(bindings[at] && suits(bindings[at], launch))) at++;
  if (at == KEPT_BINDINGS) {
    jit_release(bindings[--at]);
    bindings[at] = bind(specialisation, cache, launch);
  }
  JitBinding *binding = bindings[at];
  for (; at; at--) bindings[at] = bindings[at - 1];
  return bindings[0] = binding;
}
