// heddle inspect
#include <string.h>

#include "base/demangle.h"
#include "cli/cli.h"
#include "ptx/binary.h"
#include "ptx/fatbin.h"

typedef struct {
  const char *path;
  uint32_t modules, ptx_count, kernels, problems;
} Inspection;

static void report(Inspection *inspection, const char *indent, const char *text) {
  printf("%s%s\n", indent, text);
  inspection->problems++;
}

// Lists what is unsupported in a kernel and in all that it calls, each thing once. Returns whether there was any.
static bool list_unsupported(Inspection *inspection, PtxModule *module, IrSymbol *kernel, Arena *scratch) {
  LIST(IrSymbol *) open = {0};
  Map seen = {0};
  uint32_t before = inspection->problems;
  PUSH(scratch, open, kernel);
  for (uint32_t f = 0; f < open.count; f++) {
    if (!ptx_load_function(module, open.items[f], &(Error){0})) continue;
    EACH (block, open.items[f]->function->blocks)
      EACH (instruction, block->code) {
        bool calls = instruction->op == OP_CALL && instruction->symbol->defined;
        const char *text = calls                               ? instruction->symbol->name
                           : instruction->op == OP_UNSUPPORTED ? instruction->text
                                                               : NULL;
        if (!text || map_find(&seen, text, strlen(text))) continue;
        map_add(&seen, scratch, text, strlen(text), kernel);
        if (calls) PUSH(scratch, open, instruction->symbol);
        else report(inspection, "    ", arena_format(scratch, "PTX line %u: %s", instruction->line, text));
      }
  }
  return inspection->problems > before;
}

static void inspect_kernel(Inspection *inspection, PtxModule *module, IrSymbol *kernel) {
  Arena scratch = {0};
  Error error;
  inspection->kernels++;
  printf("  kernel %s", demangle(&scratch, kernel->name));
  const IrProgram *program = ptx_link(&scratch, module, kernel, true, &error);
  if (program)
    printf(": %u parameter bytes, %u shared, %u local\n", program->kernel->parameter_size, program->shared_size,
           program->local_size);
  else if (puts(": cannot run") >= 0 &&
           (!list_unsupported(inspection, module, kernel, &scratch) || error.kind != ERROR_UNSUPPORTED))
    report(inspection, "    ", error.message);
  arena_free(&scratch);
}

static void inspect_ptx(Inspection *inspection, const char *text) {
  PtxModule module;
  Error error;
  inspection->ptx_count++;
  if (ptx_open(&module, text, &error)) {
    printf("PTX %u.%u for sm_%u%.1s%s\n", module.version / 10, module.version % 10, module.target.number,
           &module.target.suffix, module.debug ? ", built with -G" : "");
    EACH (kernel, module.kernels) inspect_kernel(inspection, &module, *kernel);
  } else report(inspection, "", error.message);
  ptx_close(&module);
}

// Returns the container's size, or 0 if it is damaged.
static size_t inspect_fatbin(Inspection *inspection, Bytes bytes) {
  Arena scratch = {0};
  Fatbin fatbin;
  Error error;
  bool whole = fatbin_open(&scratch, bytes, &fatbin, &error);
  if (!whole) report(inspection, "", error.message);
  inspection->modules++;
  for (uint32_t e = 0; whole && e < fatbin.entries.count; e++) {
    const FatbinEntry *entry = &fatbin.entries.items[e];
    printf("module %u: ", inspection->modules);
    const char *text = entry->is_ptx ? fatbin_text(&scratch, entry, &error) : NULL;
    if (text) inspect_ptx(inspection, text);
    else if (entry->is_ptx) report(inspection, "", error.message);
    else printf("machine code for sm_%u%.1s, which is not used\n", entry->target.number, &entry->target.suffix);
  }
  arena_free(&scratch);
  return whole ? fatbin.size : 0;
}

// A section holds one container after another, with zeros between them for alignment.
static void inspect_containers(Inspection *inspection, Arena *arena, Bytes bytes) {
  for (size_t at = 0, size = 1; size && at < bytes.size; at += size)
    size = bytes.data[at] ? inspect_fatbin(inspection, (Bytes){bytes.data + at, bytes.size - at}) : 1;
  if (!inspection->modules) report(inspection, "", arena_format(arena, "%s has no CUDA code.", inspection->path));
  else if (!inspection->ptx_count && !inspection->problems)
    report(inspection, "", arena_format(arena, "It has no PTX that can be run. " FATBIN_ADD_PTX, 90));
}

static void inspect_binary(Inspection *inspection, Arena *arena, const Binary *binary) {
  if (binary_section(binary, "__nv_relfatbin").size) report(inspection, "", "In it, " FATBIN_SEPARATE);
  if (binary_hides_runtime(binary)) report(inspection, "", "It " BINARY_STRIPPED);
  inspect_containers(inspection, arena, binary_section(binary, ".nv_fatbin"));
}

int command_inspect(Arena *arena, int count, char **arguments) {
  Error error;
  error_set(&error, ERROR_INPUT, "usage: heddle inspect FILE");
  if (count != 1) return cli_fail(&error);
  Inspection inspection = {arguments[0]};
  Binary binary;
  Bytes bytes;
  if (binary_open(&binary, inspection.path, &error)) {
    inspect_binary(&inspection, arena, &binary);
    binary_close(&binary);
  } else if (!file_read(arena, inspection.path, PTX_LARGEST_TEXT, &bytes, &error)) {
    return cli_fail(&error);
  } else if (fatbin_is_one(bytes)) {
    inspect_containers(&inspection, arena, bytes);
  } else if (strlen(bytes.data) + 1 < bytes.size) {
    report(&inspection, "", "It is not a program, a library, an object, a fat binary or PTX in UTF-8.");
  } else {
    inspect_ptx(&inspection, bytes.data);
  }
  printf("%u kernel%s, %u problem%s\n", inspection.kernels, &"s"[inspection.kernels == 1], inspection.problems,
         &"s"[inspection.problems == 1]);
  return inspection.problems ? EXIT_HEDDLE : 0;
}
