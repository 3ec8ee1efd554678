#pragma once

/* Binds the C++ operators that the program starts with. A plug-in's are bound on first use. */
void operators_start(void);
