#include "ptx/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

bool binary_open(Binary *binary, const char *path, Error *error) {
  *binary = (Binary){.file = open(path, O_RDONLY | O_CLOEXEC)};
  if (binary->file < 0) return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
  elf_version(EV_CURRENT);
  binary->elf = elf_begin(binary->file, ELF_C_READ_MMAP, NULL);
  if (binary->elf && elf_kind(binary->elf) == ELF_K_ELF) return true;
  binary_close(binary);
  return error_set(error, ERROR_INPUT, "%s is not an ELF file", path);
}

void binary_close(Binary *binary) {
  elf_end(binary->elf);
  close(binary->file);
}

static Elf_Data *find_section(const Binary *binary, const char *name, GElf_Shdr *header) {
  size_t names;
  if (elf_getshdrstrndx(binary->elf, &names) != 0) return NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
    const char *own = gelf_getshdr(section, header) ? elf_strptr(binary->elf, names, header->sh_name) : NULL;
    if (own && strcmp(own, name) == 0) return elf_getdata(section, NULL);
  }
  return NULL;
}

Bytes binary_section(const Binary *binary, const char *name) {
  const Elf_Data *data = find_section(binary, name, &(GElf_Shdr){0});
  return data && data->d_buf ? (Bytes){data->d_buf, data->d_size} : (Bytes){0};
}

void binary_visit_functions(const Binary *binary, BinaryVisitor *visit, void *context) {
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *symbols = find_section(binary, ".symtab", &header);
  for (int index = 0; symbols && gelf_getsym(symbols, index, &symbol); index++) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
    if (name) visit(context, name, symbol.st_value, symbol.st_size);
  }
}

static void look_for_mark(void *found, const char *name, [[maybe_unused]] uint64_t address,
                          [[maybe_unused]] uint64_t size) {
  *(bool *)found |= strcmp(name, BINARY_RUNTIME_MARK) == 0;
}

// The runtime's error names stay when its symbols go, and it names the driver in order to open it.
bool binary_hides_runtime(const Binary *binary) {
  static const char *const signs[] = {"cudaErrorInsufficientDriver", "libcuda.so.1"};
  Bytes constants = binary_section(binary, ".rodata");
  bool visible = false;
  for (size_t s = 0; s < COUNT(signs); s++)
    if (!constants.size || !memmem(constants.data, constants.size, signs[s], strlen(signs[s]))) return false;
  binary_visit_functions(binary, look_for_mark, &visible);
  return !visible;
}
