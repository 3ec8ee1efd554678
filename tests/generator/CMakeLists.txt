# check.py compiles this itself. It is built here too, for the compiler's warnings and the linter.
add_library(generator_truth OBJECT truth.c)
