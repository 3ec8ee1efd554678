#include "collector/process/tls.h"

#include <errno.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/syscall.h>

#include "base/number.h"
#include "collector/process/image.h"
#include "collector/process/proc/proc.h"

enum {
	CONTROL_BLOCK_ALIGNMENT = 64,
	LARGEST_CONTROL_BLOCK = 4096,
	VECTOR_ENTRY_BYTES = 16,
};

/* How every thread control block starts. */
struct control_block {
	uint64_t self, vector, self_again;
};

static uint64_t robust_list_of(pid_t tid)
{
	void *head;
	size_t size;
	return syscall(SYS_get_robust_list, tid, &head, &size) ? 0 : (uintptr_t)head;
}

/*
 * perf does not give fs. But glibc registers a robust-futex list that lies inside each thread's
 * control block, and the kernel tells where. The block starts with its own address.
 */
uint64_t tls_thread_pointer(pid_t tid)
{
	uint64_t head = robust_list_of(tid);
	if (!head)
		return 0;
	struct control_block block = { 0 };
	uint64_t as_in_ours = head - (robust_list_of(0) - (uintptr_t)pthread_self());
	/* Yama lets us ask for the list but not read memory. */
	if (!proc_read_memory(tid, as_in_ours, &block, sizeof(block)) && errno == EPERM)
		return as_in_ours % CONTROL_BLOCK_ALIGNMENT == 0 ? as_in_ours : 0;
	if (block.self == as_in_ours && block.self_again == as_in_ours)
		return as_in_ours;
	for (uint64_t at = align_down(head, CONTROL_BLOCK_ALIGNMENT);
	     head - at < LARGEST_CONTROL_BLOCK && proc_read_memory(tid, at, &block, sizeof(block));
	     at -= CONTROL_BLOCK_ALIGNMENT)
		if (block.self == at && block.self_again == at)
			return at;
	return 0;
}

static void search_relocations(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
			       struct tls_slots *slots)
{
	Elf_Data *relocations = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	GElf_Rela entry;
	for (int i = 0; gelf_getrela(relocations, i, &entry); i++) {
		uint64_t type = GELF_R_TYPE(entry.r_info);
		int index = (int)GELF_R_SYM(entry.r_info);
		GElf_Sym symbol = { 0 };
		if ((type != R_X86_64_TPOFF64 && type != R_X86_64_DTPMOD64) ||
		    (index &&
		     (!gelf_getsym(symbols, index, &symbol) || symbol.st_shndx == SHN_UNDEF)))
			continue;
		/* One without a symbol is best: another file could define the symbol too. */
		if (type == R_X86_64_DTPMOD64 && (!slots->id_slot || !index))
			slots->id_slot = entry.r_offset;
		if (type == R_X86_64_TPOFF64 && (!slots->offset_slot || !index)) {
			slots->offset_slot = entry.r_offset;
			slots->offset_addend = symbol.st_value + (uint64_t)entry.r_addend;
		}
	}
}

/* The loader leaves a library's offset from fs, or its index in the thread's vector, in its GOT. */
static const struct tls_slots *find_slots(struct module *module)
{
	Elf *elf = elf_file_handle(module->elf);
	GElf_Shdr header;
	if (!module->tls.searched)
		for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
			if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
				search_relocations(elf, section, &header, &module->tls);
	module->tls.searched = true;
	return &module->tls;
}

static uint64_t read_word(pid_t tid, uint64_t address)
{
	uint64_t word;
	return tid && proc_read_memory(tid, address, &word, sizeof(word)) ? word : 0;
}

static uint64_t library_block(const struct tls_slots *slots, uint64_t bias, pid_t tid,
			      uint64_t thread_pointer)
{
	int64_t offset =
		slots->offset_slot ? (int64_t)read_word(tid, bias + slots->offset_slot) : 0;
	if (offset < 0 && offset > INT32_MIN)
		return thread_pointer + (uint64_t)offset - slots->offset_addend;
	uint64_t index = slots->id_slot ? read_word(tid, bias + slots->id_slot) : 0;
	uint64_t vector = read_word(tid, thread_pointer + offsetof(struct control_block, vector));
	if (!index || !vector || index > read_word(tid, vector - VECTOR_ENTRY_BYTES))
		return 0;
	uint64_t block = read_word(tid, vector + index * VECTOR_ENTRY_BYTES);
	return block == UINT64_MAX ? 0 : block; /* not allocated yet */
}

uint64_t tls_block(struct space *space, struct mapping *code, pid_t tid, uint64_t thread_pointer,
		   uint64_t *size)
{
	image_identify(space, code);
	uint64_t bias;
	struct elf_file *elf = image_elf(space, &code->image, &bias);
	const struct elf_segment *tls = elf && elf_file_is_x86_64(elf) ? elf_file_tls(elf) : NULL;
	if (!tls || !tls->memory_size)
		return 0;
	*size = tls->memory_size;
	if (code->module != space->program)
		return library_block(find_slots(code->module), bias, tid, thread_pointer);
	/* The ABI puts the program's block right below the control block. */
	uint64_t padding = -(tls->address + tls->memory_size) & (MAX(tls->alignment, 1) - 1);
	return thread_pointer - tls->memory_size - padding;
}
