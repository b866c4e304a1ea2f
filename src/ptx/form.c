// Matches an opcode and its modifiers against the opcode table.
#include "ptx/parser.h"

enum { MOST_GROUPS = 16 };

static const struct {
  const char *word;
  Mode mode;
  bool rounds;
} modifiers[] = {
    {"rn", ROUND_NEAREST, true},
    {"rz", ROUND_ZERO, true},
    {"rm", ROUND_DOWN, true},
    {"rp", ROUND_UP, true},
    {"rna", ROUND_AWAY, true},
    {"rni", ROUND_NEAREST | MODE_INTEGRAL, true},
    {"rzi", ROUND_ZERO | MODE_INTEGRAL, true},
    {"rmi", ROUND_DOWN | MODE_INTEGRAL, true},
    {"rpi", ROUND_UP | MODE_INTEGRAL, true},
    {"ftz", MODE_FLUSH},
    {"sat", MODE_SATURATE},
    {"satfinite", MODE_FINITE},
    {"relu", MODE_RELU},
    {"NaN", MODE_KEEP_NAN},
    {"abs", MODE_ABSOLUTE},
    {"xorsign", MODE_XOR_SIGN},
    {"clamp", MODE_CLAMP},
    {"volatile", MODE_ORDERED},
    {"relaxed", MODE_ORDERED},
    {"acquire", MODE_ORDERED},
    {"release", MODE_ORDERED},
    {"cv", MODE_ORDERED},
    {"sys", MODE_SYSTEM},
    {"global", SPACE_GLOBAL},
    {"const", SPACE_GLOBAL},
    {"shared", SPACE_SHARED},
    {"shared::cta", SPACE_SHARED},
    {"local", SPACE_LOCAL},
};

// The position of `word` among a group's choices, or -1.
static int find_choice(const char *group, Token word) {
  group += *group == '=';
  for (int position = 0;; position++) {
    size_t length = strcspn(group, "|? ");
    if (length == word.length && memcmp(group, word.text, length) == 0) return position;
    if (group[length] != '|') return -1;
    group += length + 1;
  }
}

static void apply_modifier(PtxForm *form, Token word) {
  for (size_t m = 0; m < COUNT(modifiers); m++) {
    if (!token_is(word, modifiers[m].word)) continue;
    form->mode |= modifiers[m].mode;
    form->rounds |= modifiers[m].rounds;
  }
  if (word.length == 2 && word.text[0] == 'v') form->vector = (uint32_t)(word.text[1] - '0');
  form->parameter_space |= strncmp(word.text, "param", 5) == 0;
}

// Takes the next dotted part off `rest`.
static Token next_word(Token *rest) {
  const char *dot = memchr(rest->text, '.', rest->length);
  Token word = {.text = rest->text, .length = dot ? (uint32_t)(dot - rest->text) : rest->length};
  rest->text += word.length + (dot != NULL);
  rest->length -= word.length + (dot != NULL);
  return word;
}

static bool match(const PtxOpcode *row, Token rest, PtxForm *form) {
  const char *groups[MOST_GROUPS];
  uint32_t count = 0, missing = 0, used = 0, types = 0, after_type = 0;
  for (const char *at = row->syntax; *at; at += *at == ' ', count++) {
    groups[count] = at;
    at += strcspn(at, " ");
    missing |= (uint32_t)(at[-1] != '?') << count;
  }
  *form = (PtxForm){.row = row, .mode = row->mode, .vector = 1};
  while (rest.length) {
    Token word = next_word(&rest);
    const PtxType *type = ptx_type(word.text, word.length);
    uint32_t g = type ? after_type : 0;
    while (g < count && (used >> g & 1 || find_choice(groups[g], word) < 0)) g++;
    if (g == count) return false;
    used |= 1U << g;
    if (*groups[g] == '=') form->mode |= (Mode)find_choice(groups[g], word);
    if (type) {
      form->types[types++] = type;
      after_type = g + 1;
    } else apply_modifier(form, word);
  }
  return !(missing & ~used);
}

const PtxForm *ptx_decode(PtxModule *module, Token opcode) {
  PtxForm *form = map_find(&module->forms, opcode.text, opcode.length);
  if (form) return form;
  form = NEW(&module->arena, PtxForm, 1);
  map_add(&module->forms, &module->arena, opcode.text, opcode.length, form);
  Token name = next_word(&opcode);
  for (const PtxOpcode *row = ptx_opcodes; row->name; row++)
    if (token_is(name, row->name) && match(row, opcode, form)) return form;
  form->row = NULL;
  return form;
}

bool ptx_has(const PtxStatement *statement, const char *modifier) {
  Token rest = statement->opcode;
  for (next_word(&rest); rest.length;)
    if (token_is(next_word(&rest), modifier)) return true;
  return false;
}
