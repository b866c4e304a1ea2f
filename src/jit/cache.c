#include "jit/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { LARGEST_OBJECT = 1 << 28 };

static const char *const flags[] = {"-std=gnu2x", "-O2", HEDDLE_CPU_FLAG, "-ffp-contract=off", "-fno-math-errno",
                                    "-fno-strict-aliasing", "-fwrapv", "-ffreestanding", "-fbuiltin", "-fno-vectorize",
                                    "-fno-slp-vectorize", "-fno-unroll-loops", "-fno-stack-protector", "-w", "-fPIC",
                                    "-shared", "-nostdlib",
                                    // Variables that only absent lanes would read are left unset.
                                    "-Xclang", "-no-enable-noundef-analysis"};

static const char *find_on_path(Arena *arena, const char *name) {
  if (strchr(name, '/')) return access(name, X_OK) == 0 ? name : NULL;
  for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
    int length = (int)strcspn(at, ":");
    const char *path = arena_format(arena, "%.*s/%s", length, at, name);
    if (*path == '/' && length && access(path, X_OK) == 0) return path;
    at += length;
  }
  return NULL;
}

static bool make_private_directory(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
  mkdir(path, S_IRWXU);
  // What is in it gets run, so nobody else may be able to write there.
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         !(status.st_mode & S_IWOTH) && access(path, W_OK) == 0;
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static bool find_directory(Cache *cache, Error *error) {
  Arena *arena = &cache->arena;
  const char *chosen = variable("HEDDLE_CACHE"), *xdg = variable("XDG_CACHE_HOME"), *home = variable("HOME");
  char *path = chosen ? arena_format(arena, "%s", chosen)
               : xdg  ? arena_format(arena, "%s/heddle", xdg)
                      : arena_format(arena, "%s/.cache/heddle", home ? home : "/dev/null");
  bool usable = make_private_directory(path);
  if (!usable && !chosen) {
    path = arena_format(arena, "%s/heddle-cache-%u", variable("TMPDIR") ? variable("TMPDIR") : P_tmpdir, geteuid());
    usable = make_private_directory(path);
  }
  cache->directory = usable ? realpath(path, NEW(arena, char, PATH_MAX)) : NULL;
  return cache->directory ||
         error_set(error, ERROR_INPUT, "the cache %s is not a private, writable directory (set HEDDLE_CACHE to one)",
                   path);
}

static void mix(Cache *cache, const void *data, size_t size) {
  cache->seed = XXH3_64bits_withSeed(data, size, cache->seed);
}

static void mix_processor(Cache *cache) {
  unsigned long features[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
  mix(cache, features, sizeof features);
#ifdef __x86_64__
  static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0xd, 0}, {0x80000001, 0}};
  for (size_t l = 0; l < COUNT(leaves); l++) {
    unsigned words[4] = {0};
    __get_cpuid_count(leaves[l][0], leaves[l][1], &words[0], &words[1], &words[2], &words[3]);
    if (leaves[l][0] != 7) words[1] = 0; // it differs between cores
    mix(cache, words, sizeof words);
  }
#endif
}

static bool mix_headers(Cache *cache, const char *include, Error *error) {
  char *pattern = NEW(&cache->arena, char, 2 * strlen(include) + sizeof "/*/*"), *end = pattern;
  for (const char *c = include; *c; *end++ = *c++)
    if (strchr("*?[\\", *c)) *end++ = '\\';
  memcpy(end, "/*/*", sizeof "/*/*");
  glob_t found;
  bool read =
      glob(pattern, 0, NULL, &found) == 0 || error_set(error, ERROR_INPUT, "the headers in %s are missing", include);
  Arena scratch = {0};
  uint64_t sum = 0; // so that the locale's order does not matter
  for (size_t f = 0; read && f < found.gl_pathc; f++) {
    Bytes text;
    read = file_read(&scratch, found.gl_pathv[f], LARGEST_OBJECT, &text, error);
    if (read) sum += XXH3_64bits(text.data, text.size);
  }
  mix(cache, &sum, sizeof sum);
  arena_free(&scratch);
  globfree(&found);
  return read;
}

bool cache_open(Cache *cache, Error *error) {
  Arena *arena = &cache->arena;
  const char *name = variable("HEDDLE_CLANG") ? variable("HEDDLE_CLANG") : HEDDLE_CLANG;
  const char *compiler = find_on_path(arena, name), *include = file_installed(arena, "share/heddle/include");
  struct stat status;
  if (!compiler || stat(compiler, &status) != 0)
    return error_set(error, ERROR_INPUT, "%s was not found (install it, or set HEDDLE_CLANG to clang 18 or later)",
                     name);
  if (!find_directory(cache, error)) return false;
  cache->helper = file_installed(arena, "lib/heddle/heddle-compile");
  PUSH(arena, cache->command, compiler);
  for (size_t f = 0; f < COUNT(flags); f++) {
    PUSH(arena, cache->command, flags[f]);
    mix(cache, flags[f], strlen(flags[f]));
  }
  PUSH(arena, cache->command, arena_format(arena, "-I%s", include));
  int64_t identity[] = {status.st_size, status.st_mtime};
  mix(cache, identity, sizeof identity);
  mix_processor(cache);
  return mix_headers(cache, include, error);
}

CacheKey cache_key(const Cache *cache, Bytes source) {
  XXH128_hash_t hash = XXH3_128bits_withSeed(source.data, source.size, cache->seed);
  CacheKey key;
  snprintf(key.name, sizeof key.name, "%016lx%016lx", hash.high64, hash.low64);
  return key;
}

typedef struct {
  char text[PATH_MAX + 64];
} Path;

static Path path_of(const Cache *cache, const char *name, const char *extension) {
  Path path;
  snprintf(path.text, sizeof path.text, "%s/%s%s", cache->directory, name, extension);
  return path;
}

// An object ends with the hash of the rest.
static bool is_whole(const char *path) {
  Arena scratch = {0};
  Bytes object;
  uint64_t sum = 0;
  bool whole = file_read(&scratch, path, LARGEST_OBJECT, &object, &(Error){0}) && object.size > sizeof sum;
  if (whole) memcpy(&sum, object.data + object.size - sizeof sum, sizeof sum);
  whole = whole && sum == XXH3_64bits(object.data, object.size - sizeof sum);
  arena_free(&scratch);
  return whole;
}

JitSweep *cache_load(const Cache *cache, CacheKey key, Error *error) {
  Path object = path_of(cache, key.name, ".so"), log = path_of(cache, key.name, ".log");
  if (access(object.text, F_OK) != 0) {
    if (access(log.text, F_OK) == 0) error_set(error, ERROR_INPUT, "the compiler failed (see %s)", log.text);
    return NULL;
  }
  if (!is_whole(object.text)) {
    unlink(object.text);
    return NULL;
  }
  utimensat(AT_FDCWD, object.text, NULL, 0); // the least recently used are pruned first
  void *library = dlopen(object.text, RTLD_NOW | RTLD_LOCAL), *entry = library ? dlsym(library, "heddle_sweep") : NULL;
  if (!entry) error_set(error, ERROR_INPUT, "%s", dlerror());
  return (JitSweep *)entry;
}

// The helper gets none of the program's files, signal settings or preloaded libraries.
static int spawn_helper(Arena *arena, const char *const *arguments, pid_t *child) {
  LIST(char *) environment = {0};
  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) PUSH(arena, environment, *entry);
  PUSH(arena, environment, NULL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int file = 0; file <= STDERR_FILENO; file++)
    posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  int failure = posix_spawn(child, arguments[0], &actions, &attributes, (char *const *)arguments, environment.items);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

// A thread that waited for the helper is woken on another worker's core. Linux leaves it there, since the compiler
// keeps its own from looking idle.
static void return_to_core(int core) {
  cpu_set_t allowed, own;
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  CPU_ZERO(&own);
  CPU_SET((size_t)core, &own);
  if (sched_setaffinity(0, sizeof own, &own) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

bool cache_build(const Cache *cache, CacheKey key, Bytes source, Build build, Error *error) {
  Path stem = path_of(cache, key.name, ""), source_path = path_of(cache, key.name, ".c");
  unlink(path_of(cache, key.name, ".log").text);
  Output output;
  if (!output_open(&output, source_path.text, error)) return false;
  fwrite(source.data, 1, source.size, output.stream);
  if (!output_commit(&output, error)) return false;
  Arena scratch = {0};
  LIST(const char *) arguments = {0};
  PUSH(&scratch, arguments, cache->helper);
  PUSH(&scratch, arguments, build == BUILD_IDLE ? "idle" : build == BUILD_URGENT ? "urgent" : "wait");
  PUSH(&scratch, arguments, stem.text);
  EACH (word, cache->command) PUSH(&scratch, arguments, *word);
  PUSH(&scratch, arguments, NULL);
  pid_t child;
  int core = sched_getcpu(), failure = spawn_helper(&scratch, arguments.items, &child);
  arena_free(&scratch);
  if (failure) return error_set(error, ERROR_INPUT, "cannot start %s: %s", cache->helper, strerror(failure));
  while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue; // unless asked to wait, it detaches at once
  return_to_core(core);
  return true;
}

static Path hint_path(const Cache *cache, uint64_t hint) {
  char name[17];
  snprintf(name, sizeof name, "%016lx", hint);
  return path_of(cache, name, ".hot");
}

bool cache_has_hint(const Cache *cache, uint64_t hint) {
  return utimensat(AT_FDCWD, hint_path(cache, hint).text, NULL, 0) == 0;
}

void cache_add_hint(const Cache *cache, uint64_t hint) {
  int file = open(hint_path(cache, hint).text, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file >= 0) close(file);
}
