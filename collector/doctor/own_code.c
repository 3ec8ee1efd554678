#include "collector/doctor/own_code.h"

#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "collector/process/proc/proc.h"

/* The first object listed is the program. */
static int find_text(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	struct code_place *place = context;
	place->bias = object->dlpi_addr;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
			place->start = place->bias + segment->p_vaddr;
			place->end = place->start + segment->p_memsz;
		}
	}
	return 1;
}

struct error *own_code_open(struct own_code *code)
{
	dl_iterate_phdr(find_text, &code->place);
	code->place.tid = getpid();
	code->place.inspector = &proc_inspector;
	/* Without the file, the decoder reads our memory. */
	int fd = file_open_regular("/proc/self/exe");
	if (fd >= 0)
		TRY(elf_file_open(fd, &code->place.elf));
	return decoder_create(&code->decoder);
}

void own_code_clear(struct own_code *code)
{
	if (code->decoder)
		decoder_free(code->decoder);
	if (code->place.elf)
		elf_file_close(code->place.elf);
}

struct error *own_code_recover(void *context, const struct event *event,
			       const struct sample *sample, struct decoded_sample *decoded)
{
	struct own_code *code = context;
	if (sample->ip < code->place.start || sample->ip >= code->place.end)
		return NULL;
	TRY(event_decode_code(event, sample, code->decoder, &code->place, decoded));
	/* Such an address is a prediction, which the probe would count as a stray. */
	if (decoded->quality == ADDR_NEARBY)
		decoded->addr = 0;
	return NULL;
}
