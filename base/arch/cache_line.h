/*
 * The size of a cache line: the unit in which cores fetch memory and take it from each other.
 *
 * Code in other languages is given it, not a copy: bind it to a query as a parameter, and hand it
 * to the page with its data. Only the public view `samples` and the ready queries spell the number,
 * because stock sqlite3 must be able to run them.
 */
#pragma once

#define CACHE_LINE_BYTES 64

/* The number as a string literal, for advice: "alignas(" CACHE_LINE_TEXT ")". */
#define CACHE_LINE_TEXT CACHE_LINE_SPELL(CACHE_LINE_BYTES)
#define CACHE_LINE_SPELL(macro) CACHE_LINE_QUOTE(macro)
#define CACHE_LINE_QUOTE(number) #number
