#include "collector/recover/kernel_access.h"

#include "base/arch/abi.h"
#include "base/number.h"
#include "base/text.h"

enum {
	/* With SMAP, the kernel sets this flag for just as long as it accesses user memory. */
	ALIGNMENT_CHECK_FLAG = 1 << 18,
	PAGE_BYTES = 4096,
};

/* A sample with the kernel's registers in place of the user's, where the decoder looks for them. */
struct kernel_view {
	struct perf_event_attr attr;
	struct sample sample;
	uint64_t flags, rax, rcx, rsi, rdi; /* 0 if unknown */
};

static uint64_t register_of(const struct perf_event_attr *attr, const struct sample *sample,
			    unsigned number)
{
	uint64_t value = 0;
	sample_user_register(attr, sample, number, &value);
	return value;
}

static void take_view(const struct perf_event_attr *attr, const struct sample *sample,
		      struct kernel_view *view)
{
	*view = (struct kernel_view){
		{ .sample_regs_user = attr->sample_regs_intr },
		{ .ip = sample->ip,
		  .user_abi = sample->interrupt_abi,
		  .user_regs = sample->interrupt_regs },
	};
	/* Another architecture numbers other registers, and then this is not the IP. */
	if (register_of(&view->attr, &view->sample, SAMPLED_IP) != sample->ip)
		return;
	view->flags = register_of(&view->attr, &view->sample, SAMPLED_FLAGS);
	view->rax = register_of(&view->attr, &view->sample, x86_sampled_number(X86_RAX));
	view->rcx = register_of(&view->attr, &view->sample, x86_sampled_number(X86_RCX));
	view->rsi = register_of(&view->attr, &view->sample, x86_sampled_number(X86_RSI));
	view->rdi = register_of(&view->attr, &view->sample, x86_sampled_number(X86_RDI));
}

static struct error *decode(struct decoder *decoder, const struct code_place *place,
			    const struct kernel_view *view, struct decoded_sample *decoded)
{
	struct decoded_access access;
	TRY(decoder_recover(decoder, place, &view->attr, &view->sample, &access));
	decoded->quality = access.quality;
	decoded->addr = access.quality ? access.addr : 0;
	decoded->op = access.op;
	if (!access.found || access.is_call)
		return NULL;
	decoded->ip = access.ip;
	decoded->ip_is_access = true;
	decoded->width = access.width;
	decoded->locked = (int8_t)access.locked;
	return NULL;
}

/*
 * Whether an rcx of 0 means that the copy is over. Up to Linux 6.3, the copy_user routines get
 * their count in rdx, so it may also be about to start.
 */
static bool ends_copy(const struct sampled_code *code, const struct decoded_sample *decoded)
{
	if (code->place.copy)
		return decoded->ip_is_access;
	return code->kernel_function && !text_starts_with(code->kernel_function, "copy_user_");
}

/* Every routine that copies to or from a program keeps its place in rdi and rsi, and rcx counts. */
static void follow_copy(const struct kernel_view *view, const struct sampled_code *code,
			struct decoded_sample *decoded)
{
	bool stores = is_user_address(view->rdi) && (is_kernel_address(view->rsi) || !view->rax);
	bool loads = is_user_address(view->rsi) && is_kernel_address(view->rdi);
	if (!(view->flags & ALIGNMENT_CHECK_FLAG) || !(stores || loads))
		return;
	/* Just before a buffer, or just after it, lies another object. */
	if (!view->rcx && !ends_copy(code, decoded))
		return;
	decoded->op = stores ? OP_STORE : OP_LOAD;
	decoded->addr =
		(stores ? view->rdi : view->rsi) - !view->rcx; /* at the end, it is past it */
	decoded->quality = ADDR_DERIVED;
}

/* Newer kernels inline it, as a `rep stos` of zeros up to the end of a page. */
static bool clears_page(const char *function, const struct kernel_view *view)
{
	static const char *const clearers[] = { "clear_page_erms", "clear_page_rep",
						"clear_page_orig" };
	for (size_t i = 0; i < COUNT_OF(clearers); i++)
		if (text_equal(function, clearers[i]))
			return true;
	return !view->rax && is_kernel_address(view->rdi) &&
	       (view->rdi + view->rcx) % PAGE_BYTES == 0;
}

/* The kernel clears a page under an address of its own. The program's is that of its fault. */
static struct error *follow_fault(struct decoder *decoder, const struct sighting *seen,
				  const struct sample *sample, struct decoded_sample *decoded)
{
	const struct decoded_sample user = { .mode = MODE_USER,
					     .ip = register_of(decoded->attr, sample, SAMPLED_IP) };
	/* A system call leaves its return address in rcx. Then the buffer is not known. */
	if (!user.ip || user.ip == register_of(decoded->attr, sample, x86_sampled_number(X86_RCX)))
		return NULL;
	struct sampled_code code;
	TRY(sampled_code_locate(seen, &user, &code));
	uint64_t address = 0;
	if (code.place.end && !code.is_tracker)
		TRY(decoder_find_fault(decoder, &code.place, decoded->attr, sample, user.ip,
				       &address));
	if (!address)
		return NULL;
	decoded->op = OP_STORE;
	decoded->addr = address;
	decoded->page_size = 0;
	decoded->quality = ADDR_DERIVED;
	return NULL;
}

struct error *kernel_access_recover(struct decoder *decoder, const struct sighting *seen,
				    const struct sample *sample, const struct sampled_code *code,
				    struct decoded_sample *decoded)
{
	if (decoded->is_fault || is_user_address(decoded->addr))
		return NULL;
	struct kernel_view view;
	take_view(decoded->attr, sample, &view);
	if (!decoded->addr && code->place.copy)
		TRY(decode(decoder, &code->place, &view, decoded));
	if (!sample->addr && !is_user_address(decoded->addr))
		follow_copy(&view, code, decoded);
	return clears_page(code->kernel_function, &view)
		       ? follow_fault(decoder, seen, sample, decoded)
		       : NULL;
}
