// Checks instruction forms against a reference, on edge values and random ones, in every way that they can run.
#pragma once
#include "support/rig.h"

enum { FORM_SOURCES = 4 };

typedef struct Form Form;
struct Form {
  // PTX that reads a, b, c, d and writes r. Those are 32 bits; A, B, C, D and R are 64, and ha, hb, hc, hd and hr 16.
  // p and q are spare predicates, and t a spare register.
  const char *text;
  // Gives the expected result. Or it is given the result, and says whether that is acceptable.
  uint64_t (*expect)(const Form *form, const uint64_t *sources);
  bool (*accept)(const Form *form, const uint64_t *sources, uint64_t result);
  int detail[4]; // the reference's own
};

typedef LIST(Form) Forms;
#define ADD_FORM(forms, ...) PUSH(&test_arena, forms, {__VA_ARGS__})

// `draw` gives the sources for one thread.
void check_forms(Forms forms, void (*draw)(uint64_t *random, uint64_t *sources));

uint64_t draw_integer(uint64_t *random);
uint64_t draw_float(uint64_t *random, int exponent_bits, int fraction_bits);
