// The slow path of memory instructions, and the only place that decides what a kernel may touch.
#include <string.h>

#include "exec/state.h"
#include "isa/atomic.h"

#define LARGEST_SPAN (1ULL << 31)

// One lane's access.
typedef struct {
  Block *block;
  uint32_t warp, lane;
  const IrInstruction *instruction;
  uint64_t address;
  uint32_t bytes;
  Mode space;
  bool writes;
  Region region; // the last one found
} Access;

[[noreturn]] static void refuse(const Access *access, ErrorKind kind, const char *adjective, const char *reason) {
  IrOp op = access->instruction->op;
  const char *verb = op == OP_ATOMIC ? "atomic" : op == OP_STORE ? "write" : "read";
  const char *space = access->space == SPACE_SHARED ? "shared " : access->space == SPACE_LOCAL ? "local " : "";
  block_fault(access->block, access->warp, access->lane, access->instruction, kind,
              "%s %u-byte %s at %saddress 0x%lx%s", adjective, access->bytes, verb, space, access->address, reason);
}

static bool is_stack_address(uint64_t address) {
  extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): glibc's
  return (uintptr_t)__libc_stack_end + (1 << 20) - address < 1 << 26;
}

static bool covers(const Region *region, uint64_t address, uint32_t bytes) {
  return address - region->low < region->size && region->size - (address - region->low) >= bytes;
}

static void find_region(Access *access) {
  Block *block = access->block;
  const Launch *launch = block->launch;
  Region *region = &access->region;
  if (covers(region, access->address, access->bytes)) return;
  if (access->address >> 32 == PARAMETER_APERTURE >> 32)
    *region = (Region){PARAMETER_APERTURE, align_up(launch->parameter_size, MEMORY_LARGEST_ACCESS), block->parameters,
                       EVERY_DEVICE, .read_only = true};
  else regions_find(launch->regions, access->address, region);
  if (!covers(region, access->address, access->bytes))
    refuse(access, ERROR_ADDRESS, "illegal",
           access->address < 1 << 16           ? ", through a null pointer"
           : is_stack_address(access->address) ? ", which is on the host's stack"
                                               : ", which is not device, managed or pinned memory");
  if (!(region->devices >> launch->device & 1))
    refuse(access, ERROR_ADDRESS, "illegal", ", which is another device's memory");
  if (access->writes && region->read_only) refuse(access, ERROR_ADDRESS, "illegal", ", which is read-only");
}

// The host address of the access, or of the thread's local memory where `space` comes out as local.
static char *locate(Access *access) {
  const Block *block = access->block;
  uint64_t aperture = access->address & ~(uint64_t)UINT32_MAX;
  if (access->space == SPACE_GENERIC && (aperture == SHARED_APERTURE || aperture == LOCAL_APERTURE)) {
    access->space = aperture == SHARED_APERTURE ? SPACE_SHARED : SPACE_LOCAL;
    access->address -= aperture;
  }
  if (access->address % access->bytes) refuse(access, ERROR_MISALIGNED, "misaligned", "");
  if (access->space == SPACE_SHARED) {
    if (access->address >= block->launch->shared_limit)
      refuse(access, ERROR_ADDRESS, "illegal", ", past the block's shared memory");
    return block->shared + access->address;
  }
  if (access->space == SPACE_LOCAL) {
    if (access->instruction->op == OP_ATOMIC) refuse(access, ERROR_ADDRESS_SPACE, "illegal", "");
    if (access->address >= block->launch->local_size)
      refuse(access, ERROR_ADDRESS, "illegal",
             block->launch->program->recursive ? ", past the thread's stack (see cudaLimitStackSize)"
                                               : ", past the thread's local memory");
    return block_local(block, access->warp);
  }
  find_region(access);
  return access->region.host + (access->address - access->region.low);
}

// Reads or writes the element `offset` bytes into a located access.
static uint64_t move_element(const Access *access, char *host, uint32_t offset, uint32_t size, uint64_t value) {
  if (access->space == SPACE_LOCAL && size == 8) {
    uint64_t low = move_element(access, host, offset, 4, value);
    return move_element(access, host, offset + 4, 4, value >> 32) << 32 | low;
  }
  if (access->space == SPACE_LOCAL)
    offset = isa_local_offsets((uint32_t)access->address + offset)[0] + 4 * access->lane;
  if (!access->writes) return isa_read(host + offset, size);
  isa_write(host + offset, value, size);
  return 0;
}

static void copy_in_one_piece(void *to, const void *from, uint32_t bytes) {
  typedef uint64_t Pair VECTOR(2);
#define COPY(Type) (UNALIGNED(volatile Type, to) = UNALIGNED(volatile Type, from))
  if (bytes == 2) COPY(uint16_t);
  else if (bytes == 4) COPY(uint32_t);
  else if (bytes == 8) COPY(uint64_t);
  else if (bytes == 16) COPY(Pair);
  else memcpy(to, from, bytes);
#undef COPY
}

static void transfer_lane(Access *access, char *host) {
  const IrInstruction *instruction = access->instruction;
  Lanes *values = access->block->transfer.value;
  uint32_t size = mode_size(instruction->mode), lane = access->lane;
  if (instruction->op == OP_ATOMIC) {
    Mode mode = (instruction->mode & ~(Mode)MODE_SPACE) | access->space;
    bool contended = isa_contended(mode, access->block->launch->shares_memory);
    if (size == 8)
      values[0].b64[lane] = isa_atomic64(host, 0, values[0].b64, values[1].b64, 1U << lane, contended, mode)[lane];
    else values[0].b32[lane] = isa_atomic32(host, 0, values[0].b32, values[1].b32, 1U << lane, contended, mode)[lane];
    return;
  }
  char staged[MEMORY_LARGEST_ACCESS] = {0}, *place = access->space == SPACE_LOCAL ? host : staged;
  if (place == staged && !access->writes) copy_in_one_piece(staged, host, access->bytes);
  for (uint32_t e = 0; e < ir_access_count(instruction); e++) {
    uint64_t value = move_element(access, place, e * size, size, size == 8 ? values[e].b64[lane] : values[e].b32[lane]);
    if (size == 8) values[e].b64[lane] = value;
    else values[e].b32[lane] = (uint32_t)value;
  }
  if (place == staged && access->writes) copy_in_one_piece(host, staged, access->bytes);
}

static Window window_around(const Access *access) {
  const Block *block = access->block;
  const IrInstruction *instruction = access->instruction;
  // A float atomic flushes subnormals by its space, which the fast path takes from the instruction.
  if (access->space == SPACE_LOCAL || (access->space == SPACE_SHARED && instruction->mode & MODE_FLOAT))
    return (Window){0};
  if (access->space == SPACE_SHARED) return (Window){SHARED_APERTURE, block->launch->shared_limit, block->shared};
  const Region *region = &access->region;
  uint64_t margin = region->borrowed ? MEMORY_SLACK : 0, low = region->low + margin,
           high = region->low + region->size - margin;
  if (region->size > LARGEST_SPAN) {
    low = GREATER(low, access->address - LESSER(access->address, LARGEST_SPAN / 2));
    high = LESSER(high, low + LARGEST_SPAN);
  }
  low = align_up(low, MEMORY_LARGEST_ACCESS);
  high -= high % MEMORY_LARGEST_ACCESS;
  return region->size > 2 * margin && low < high ? (Window){low, high - low, region->host + (low - region->low)}
                                                 : (Window){0};
}

void access_slowly(Block *block, uint32_t warp, const IrInstruction *instruction, Mask active, Window *window) {
  Access access = {block, warp, .instruction = instruction, .bytes = ir_access_bytes(instruction),
                   .writes = instruction->op != OP_LOAD};
  EACH_BIT (lane, active) {
    access.lane = lane;
    access.address = block->transfer.address[lane];
    access.space = instruction->mode & MODE_SPACE;
    transfer_lane(&access, locate(&access));
  }
  *window = window_around(&access);
}

uint64_t access_read(Block *block, uint32_t warp, uint32_t lane, const IrInstruction *instruction, uint64_t address,
                     uint32_t size) {
  Access access = {block, warp, lane, instruction, address, size, SPACE_GENERIC};
  char *host = locate(&access);
  return move_element(&access, host, 0, size, 0);
}
