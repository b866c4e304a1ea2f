#include "ptx/fatbin.h"

#include <link.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define FATBIN_MAGIC 0xBA55ED50U
enum { ENTRY_PTX = 1, FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SPECIFIC = 0x100000, FLAG_FAMILY = 0x200000 };

typedef struct {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
} Header;

typedef struct {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t compressed_size, options, code_version, architecture, name_offset, name_size;
  uint64_t flags, unused, raw_size;
} EntryHeader;

static bool damaged(Error *error, size_t offset, const char *what) {
  return error_set(error, ERROR_INPUT, "the fat binary is damaged at byte %zu: %s", offset, what);
}

bool fatbin_is_one(Bytes bytes) {
  return bytes.size >= sizeof(Header) && memcmp(bytes.data, &(uint32_t){FATBIN_MAGIC}, 4) == 0;
}

bool fatbin_open(Arena *arena, Bytes bytes, Fatbin *fatbin, Error *error) {
  Header header;
  *fatbin = (Fatbin){0};
  if (bytes.size < sizeof header) return damaged(error, 0, "it is cut short");
  memcpy(&header, bytes.data, sizeof header);
  if (header.magic != FATBIN_MAGIC || header.header_size != sizeof header) return damaged(error, 0, "it has no header");
  if (header.size > bytes.size - sizeof header) return damaged(error, 0, "it is cut short");
  fatbin->size = sizeof header + header.size;
  for (size_t at = sizeof header; at < fatbin->size;) {
    EntryHeader entry;
    size_t room = fatbin->size - at;
    if (room < sizeof entry) return damaged(error, at, "an entry is cut short");
    memcpy(&entry, bytes.data + at, sizeof entry);
    if (entry.header_size < sizeof entry || entry.header_size > room || entry.padded_size > room - entry.header_size ||
        entry.compressed_size > entry.padded_size)
      return damaged(error, at, "an entry's sizes are wrong");
    bool compressed = entry.flags & (FLAG_LZ4 | FLAG_ZSTD);
    static const char no_contraction[] = "-fmad false"; // among the ptxas options that follow the fixed header
    PUSH(arena, fatbin->entries,
         {.is_ptx = entry.kind == ENTRY_PTX,
          .target = {entry.architecture, (char)(entry.flags & FLAG_SPECIFIC ? 'a'
                                                : entry.flags & FLAG_FAMILY ? 'f'
                                                                            : 0)},
          .contract = !memmem(bytes.data + at, entry.header_size, no_contraction, strlen(no_contraction)),
          .flags = entry.flags,
          .text_size = compressed ? entry.raw_size : entry.padded_size,
          .payload = {bytes.data + at + entry.header_size, compressed ? entry.compressed_size : entry.padded_size}});
    at += entry.header_size + entry.padded_size;
  }
  return true;
}

static int measure_segment(struct dl_phdr_info *object, [[maybe_unused]] size_t size, void *context) {
  Bytes *bytes = context;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    uintptr_t offset = (uintptr_t)bytes->data - object->dlpi_addr - segment->p_vaddr;
    if (segment->p_type != PT_LOAD || offset >= segment->p_memsz) continue;
    bytes->size = segment->p_memsz - offset;
    return true;
  }
  return false;
}

size_t fatbin_room(const char *data) {
  Bytes bytes = {data, SIZE_MAX / 2};
  dl_iterate_phdr(measure_segment, &bytes);
  return bytes.size;
}

const char *fatbin_text(Arena *arena, const FatbinEntry *entry, Error *error) {
  if (entry->text_size > PTX_LARGEST_TEXT || entry->payload.size > PTX_LARGEST_TEXT) {
    error_set(error, ERROR_INPUT, "the PTX is damaged, or larger than the limit of %d bytes", PTX_LARGEST_TEXT);
    return NULL;
  }
  char *text = NEW(arena, char, entry->text_size + 1);
  size_t size = entry->text_size;
  if (entry->flags & FLAG_ZSTD) size = ZSTD_decompress(text, size, entry->payload.data, entry->payload.size);
  else if (entry->flags & FLAG_LZ4)
    size = (size_t)LZ4_decompress_safe(entry->payload.data, text, (int)entry->payload.size, (int)size);
  else memcpy(text, entry->payload.data, size);
  if (size == entry->text_size) return text;
  error_set(error, ERROR_INPUT, "the compressed PTX for sm_%u is damaged", entry->target.number);
  return NULL;
}
