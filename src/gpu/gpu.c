#include "gpu/gpu.h"

#include <ctype.h>
#include <dirent.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

typedef enum { VALUE_TEXT, VALUE_COUNT, VALUE_VERSION, VALUE_BYTES, VALUE_CLOCK, VALUE_BITS } ValueKind;

#define KEY(name, kind, least, most) {#name, offsetof(Gpu, name), VALUE_##kind, least, most}
static const struct Key {
  const char *name;
  size_t offset;
  ValueKind kind;
  uint64_t least, most; // for text, its length
} keys[] = {
    KEY(format, COUNT, 1, GPU_FORMAT),
    KEY(name, TEXT, 1, sizeof(((Gpu *)0)->name) - 1),
    KEY(product, TEXT, 1, sizeof(((Gpu *)0)->product) - 1),
    KEY(compute_capability, VERSION, 50, 999),
    KEY(sm_count, COUNT, 1, 4096),
    KEY(clock, CLOCK, 1000, 100000000),
    KEY(threads_per_sm, COUNT, 1024, 65536),
    KEY(blocks_per_sm, COUNT, 1, 1024),
    KEY(registers_per_sm, COUNT, 32768, 1 << 24),
    KEY(shared_per_sm, BYTES, 48 << 10, 1 << 24),
    KEY(shared_per_block, BYTES, 48 << 10, 1 << 24),
    KEY(shared_reserved, BYTES, 0, 1024),
    KEY(l2_size, BYTES, 0, INT32_MAX),
    KEY(memory_size, BYTES, 1 << 20, 1ULL << 40),
    KEY(memory_clock, CLOCK, 1000, 100000000),
    KEY(memory_bus, BITS, 8, 1 << 20),
    KEY(single_to_double_ratio, COUNT, 1, 1024),
};

// The first of each kind is the unit in which it is stored.
static const struct {
  ValueKind kind;
  const char *name;
  uint64_t scale;
} units[] = {{VALUE_COUNT, "", 1},          {VALUE_VERSION, "", 10},       {VALUE_BYTES, "B", 1},
             {VALUE_BYTES, "", 1},          {VALUE_BYTES, "KiB", 1 << 10}, {VALUE_BYTES, "MiB", 1 << 20},
             {VALUE_BYTES, "GiB", 1 << 30}, {VALUE_CLOCK, "kHz", 1},       {VALUE_CLOCK, "MHz", 1000},
             {VALUE_CLOCK, "GHz", 1000000}, {VALUE_BITS, "bit", 1},        {VALUE_BITS, "", 1}};

static const char *const expected[] = {
    [VALUE_COUNT] = "a whole number",
    [VALUE_VERSION] = "a version such as 9.0",
    [VALUE_BYTES] = "a size in B, KiB, MiB or GiB",
    [VALUE_CLOCK] = "a clock in kHz, MHz or GHz",
    [VALUE_BITS] = "a number of bits",
};

// Decimal, by hand, since strtod follows the program's locale.
static bool parse_quantity(const char *text, ValueKind kind, uint64_t *value) {
  enum { MOST_DIGITS = 18 };
  unsigned __int128 digits = 0, divisor = 1;
  int count = 0;
  for (bool point = false; isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
    if (*text == '.') point = true;
    else {
      digits = digits * 10 + (unsigned)(*text - '0');
      divisor *= point ? 10 : 1;
      if (++count > MOST_DIGITS) return false;
    }
  }
  text += strspn(text, " \t");
  for (size_t u = 0; count && u < COUNT(units); u++) {
    if (units[u].kind != kind || strcasecmp(text, units[u].name) != 0) continue;
    unsigned __int128 scaled = digits * units[u].scale;
    *value = (uint64_t)LESSER(scaled / divisor, UINT64_MAX);
    return scaled % divisor == 0 || kind == VALUE_BYTES;
  }
  return false;
}

// Gives the key's position in the table.
static bool set(Gpu *gpu, const char *name, const char *text, size_t *position, Error *error) {
  const struct Key *key = keys;
  while (key < keys + COUNT(keys) && strcasecmp(key->name, name) != 0) key++;
  if (key == keys + COUNT(keys))
    return error_set(error, ERROR_INPUT, "unknown key '%s' (`heddle gpus " GPU_DEFAULT "` shows them all)", name);
  *position = (size_t)(key - keys);
  uint64_t value = strlen(text);
  if (key->kind != VALUE_TEXT && !parse_quantity(text, key->kind, &value))
    return error_set(error, ERROR_INPUT, "%s must be %s, not '%s'", key->name, expected[key->kind], text);
  if (key->kind == VALUE_VERSION && (value < key->least || value > key->most))
    return error_set(error, ERROR_INPUT, "%s must be from 5.0 to 99.9, not %s", key->name, text);
  if (value < key->least || value > key->most) {
    size_t u = 0;
    while (u < COUNT(units) && units[u].kind != key->kind) u++;
    return error_set(error, ERROR_INPUT, "%s must be from %lu to %lu%s%s, not '%s'", key->name, key->least, key->most,
                     u < COUNT(units) && !*units[u].name ? "" : " ", u < COUNT(units) ? units[u].name : "bytes", text);
  }
  if (key->kind == VALUE_TEXT) memcpy((char *)gpu + key->offset, text, value + 1);
  else memcpy((char *)gpu + key->offset, &value, sizeof value);
  return true;
}

typedef struct {
  Gpu *gpu;
  const char *rest;
  uint32_t line;
  bool repeats_allowed, seen[COUNT(keys)];
  Error *error;
} Reader;

// Gives inih each line without its indent, which would continue the line before, or a comment that starts with '#'.
static char *next_line(char *buffer, int size, void *context) {
  Reader *reader = context;
  if (!*reader->rest || reader->error->kind) return NULL;
  const char *start = reader->rest + strspn(reader->rest, " \t"), *end = start + strcspn(start, "\r\n");
  reader->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != 0);
  reader->line++;
  size_t length = LESSER((size_t)(end - start), strcspn(start, "#;"));
  if (length >= (size_t)size)
    error_set(reader->error, ERROR_INPUT, "the line is longer than the limit of %d", size - 1);
  snprintf(buffer, (size_t)size, "%.*s", (int)length, start);
  return reader->error->kind ? NULL : buffer;
}

static int on_setting(void *context, [[maybe_unused]] const char *section, const char *name, const char *text) {
  Reader *reader = context;
  size_t key = 0;
  if (!set(reader->gpu, name, text, &key, reader->error)) return true; // the error ends the reading
  if (reader->seen[key] && !reader->repeats_allowed) error_set(reader->error, ERROR_INPUT, "%s is given twice", name);
  return reader->seen[key] = true;
}

static bool read_settings(Reader *reader) {
  Error *error = reader->error;
  error->kind = ERROR_NONE;
  int bad_line = ini_parse_stream(next_line, reader, on_setting, reader);
  if (bad_line) error_set(error, ERROR_INPUT, "expected KEY = VALUE");
  error->line = bad_line ? (uint32_t)bad_line : reader->line;
  return !error->kind;
}

static bool check(const Gpu *gpu, Error *error) {
  return gpu->shared_per_block + gpu->shared_reserved <= gpu->shared_per_sm ||
         error_set(error, ERROR_INPUT, "shared_per_block and shared_reserved add up to more than shared_per_sm");
}

bool gpu_parse(Gpu *gpu, const char *text, const char *origin, Error *error) {
  *gpu = (Gpu){0};
  Reader reader = {gpu, text, .error = error};
  if (!read_settings(&reader)) return error_prefix(error, "%s:%u: ", origin, error->line);
  for (size_t k = 0; k < COUNT(keys); k++)
    if (!reader.seen[k]) return error_set(error, ERROR_INPUT, "%s: %s is missing", origin, keys[k].name);
  return check(gpu, error) || error_prefix(error, "%s: ", origin);
}

bool gpu_override(Gpu *gpu, const char *settings, Error *error) {
  Reader reader = {gpu, settings, .repeats_allowed = true, .error = error};
  return (read_settings(&reader) && check(gpu, error)) || error_prefix(error, "--set: ");
}

const char *gpu_read(Arena *arena, const char *name_or_path, Error *error) {
  char *name = arena_format(arena, "%s", name_or_path);
  for (char *c = name; *c; c++) *c = (char)tolower((unsigned char)*c);
  const char *path = file_installed(arena, arena_format(arena, "share/heddle/gpus/%s.ini", name));
  if (strchr(name, '/') || access(path, F_OK) != 0) path = name_or_path;
  Bytes text;
  if (!strchr(path, '/') && access(path, F_OK) != 0)
    error_set(error, ERROR_INPUT, "'%s' is neither a card nor a file (`heddle gpus` lists the cards)", path);
  else if (!file_read(arena, path, GPU_LARGEST_FILE, &text, error)) return NULL;
  else if (strlen(text.data) != text.size) error_set(error, ERROR_INPUT, "%s is not UTF-8 text; save it as that", path);
  else return text.data;
  return NULL;
}

bool gpu_load(Gpu *gpu, const char *name_or_path, Error *error) {
  Arena scratch = {0};
  const char *text = gpu_read(&scratch, name_or_path, error);
  bool loaded = text && gpu_parse(gpu, text, name_or_path, error);
  arena_free(&scratch);
  return loaded;
}

static int oldest_first(const void *a, const void *b) {
  const Gpu *x = a, *y = b;
  return x->compute_capability != y->compute_capability ? (int)x->compute_capability - (int)y->compute_capability
                                                        : strcmp(x->name, y->name);
}

bool gpu_list(Arena *arena, GpuList *list, Error *error) {
  const char *directory = file_installed(arena, "share/heddle/gpus");
  DIR *listing = opendir(directory);
  if (!listing) return error_set(error, ERROR_INPUT, "the descriptions in %s are missing", directory);
  bool loaded = true;
  *list = (GpuList){0};
  for (const struct dirent *item; loaded && (item = readdir(listing));) {
    const char *extension = strrchr(item->d_name, '.');
    if (!extension || strcmp(extension, ".ini") != 0) continue;
    PUSH(arena, *list, {0});
    loaded = gpu_load(LAST(*list), arena_format(arena, "%s/%s", directory, item->d_name), error);
  }
  closedir(listing);
  if (list->count) qsort(list->items, list->count, sizeof(Gpu), oldest_first);
  return loaded;
}

bool gpu_runs(const Gpu *gpu, uint32_t number, char suffix) {
  uint64_t own = gpu->compute_capability;
  if (suffix == 'a') return number == own;
  if (suffix == 'f') return number / 10 == own / 10 && number <= own;
  return number <= own || (number == 75 && own / 10 == 7); // CUDA 13 emits nothing older, so Volta takes it
}
