#pragma once

/* Binds the C++ operators that the program starts with, and withdraws the tracker's others. */
void operators_start(void);
