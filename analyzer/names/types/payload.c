#include "analyzer/names/types/payload.h"

#include "base/text.h"

enum {
	DEEPEST_HOLDER = 8,
	MOST_VISITS = 200, /* of members, in one search */
};

/* Only through the library's structs: an alternative of a union need not be there. */
static int64_t offset_of(const struct type *holder, const struct type *wanted, int *visits)
{
	if (!holder->is_library || (holder->kind != TYPE_STRUCT && holder->member_count != 1))
		return -1;
	for (size_t i = 0; i < holder->member_count && ++*visits < MOST_VISITS; i++) {
		const struct member *member = &holder->members[i];
		int64_t inner = type_alike(member->type, wanted)
					? 0
					: offset_of(member->type, wanted, visits);
		if (inner >= 0)
			return member->offset + inner;
	}
	return -1;
}

struct type *payload_of(const struct type *holder, int64_t *offset)
{
	*offset = 0;
	for (int depth = 0; depth < DEEPEST_HOLDER; depth++) {
		struct type *held = type_first_argument(holder->die);
		if (!type_is_record(held) || text_starts_with(die_name(holder->die) ?: "", "pair<"))
			return NULL;
		int64_t inner = offset_of(holder, held, &(int){ 0 });
		if (inner < 0)
			return NULL;
		*offset += inner;
		if (!type_is_foreign(held) || type_is_lock(held))
			return held;
		holder = held;
	}
	return NULL;
}
