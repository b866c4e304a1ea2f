// C++ names as their authors wrote them.
#pragma once
#include "base/arena.h"

// The demangled form of `name`, or `name` itself where it is not mangled.
const char *demangle(Arena *arena, const char *name);
