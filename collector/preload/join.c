#include "collector/preload/join.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "collector/preload/channel.h"
#include "collector/preload/loaded_symbols.h"
#include "collector/preload/own_status.h"
#include "collector/preload/retreat.h"
#include "collector/preload/unwind.h"

/* See REFUSAL_OFFSET. The page stays, since the loader may not have called munmap. */
static bool refuse(enum heap_coverage reason)
{
	long fd = system_open(symbols_own_object()->l_name);
	if (fd >= 0) {
		system_map(PAGE_BYTES, PROT_NONE, MAP_PRIVATE, fd,
			   REFUSAL_OFFSET + (long)reason * REFUSAL_STEP);
		system_call(SYS_close, fd, 0, 0, 0);
	}
	return false;
}

static bool is_in_pid_namespace(uint64_t inode)
{
	struct stat status;
	status.st_ino = 0;
	return system_call(SYS_stat, (long)"/proc/self/ns/pid", (long)&status, 0, 0) == 0 &&
	       status.st_ino == inode;
}

static bool is_ours(const struct segment *segment, uint64_t token)
{
	const struct segment_settings *settings = &segment->settings;
	return settings->token == token && settings->version == PROTOCOL_VERSION &&
	       !segment->closed && is_in_pid_namespace(settings->pid_namespace);
}

static bool prepare(struct segment *segment)
{
	system_call(SYS_madvise, (long)segment, sizeof(*segment), MADV_DONTDUMP, 0);
	if (!segment->settings.use_tsc) {
		/* Not libc's, which libfaketime and the like replace. */
		channel.clock = symbols_find_from(symbols_first_object(), "__vdso_clock_gettime");
		if (!channel.clock)
			return false;
	}
	if (system_call(SYS_madvise, (long)&channel_process, sizeof(channel_process),
			MADV_WIPEONFORK, 0) != 0)
		return false;
	channel.tables = system_zeros(unwind_table_bytes);
	if (channel.tables)
		unwind_start(channel.tables);
	return channel.tables != NULL;
}

bool join_recording(const char *setting, enum heap_coverage coverage)
{
	long id = (long)read_number(&setting, 16);
	uint64_t token = read_number(&setting, 16), recorders_filters = read_number(&setting, 16);
	struct own_status status;
	if (!own_status_read(&status))
		return refuse(COVERAGE_UNREACHABLE);
	if (status.seccomp_filters > recorders_filters)
		return refuse(COVERAGE_SECCOMP);
	if (retreat_limits_are_low())
		return refuse(COVERAGE_LOW_LIMIT);
	long address = system_call(SYS_shmat, id, 0, 0, 0);
	if (address < 0)
		return refuse(address == -ENOMEM ? COVERAGE_LOW_LIMIT : COVERAGE_UNREACHABLE);
	struct segment *segment = (struct segment *)address;
	if (!is_ours(segment, token) || !prepare(segment)) {
		system_call(SYS_shmdt, address, 0, 0, 0);
		return refuse(COVERAGE_UNREACHABLE);
	}
	channel_open(segment, segment->settings.track_blocks ? coverage : COVERAGE_NOT_ASKED);
	return true;
}
