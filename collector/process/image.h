/* Tells the parts of a loaded ELF file, whose data has names, from other mappings. */
#pragma once

#include "collector/process/space.h"

/* Settles mapping->image for a mapping of a file. */
void image_identify(struct space *space, struct mapping *mapping);
/* If new anonymous memory starts with a .bss, adds that to the space and cuts it off `mapping`. */
MUST_CHECK struct error *image_claim_bss(struct space *space, struct mapping *mapping);
/* The image's file, and what to add to its addresses. NULL if it is not at hand. */
struct elf_file *image_elf(struct space *space, const struct image *image, uint64_t *bias);
