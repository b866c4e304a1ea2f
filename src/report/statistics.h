// The statistics file; docs/statistics.md describes it.
#pragma once
#include "report/journal.h"

enum { STATISTICS_FORMAT = 1 };

// Sorts the journal's launches, and writes them.
void statistics_write(FILE *stream, const char *card, Journal *journal);
