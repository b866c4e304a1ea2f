// Every function that the toolkit's runtime library exports.
#pragma once

// Heddle's function with this name, or NULL.
void *entry_find(const char *name);

// For the stand-in driver library: reports that the code at `caller` has called the driver function `name`.
__attribute__((visibility("default"))) int heddle_refuse_driver(const char *name, const void *caller);
