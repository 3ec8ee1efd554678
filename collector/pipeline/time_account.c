#include "collector/pipeline/time_account.h"

#include "base/number.h"
#include "collector/pipeline/pipeline.sql.h"

void time_account_init(struct time_account *account, bool is_partial, bool is_host_wide)
{
	*account = (struct time_account){ .is_partial = is_partial, .is_host_wide = is_host_wide };
	cpu_meter_init(&account->meter);
}

void time_account_add(struct time_account *account, const struct known_event *known,
		      const struct decoded_sample *sample)
{
	const struct event *event = &known->event;
	if (!account->timer && event->source->traits.measures_time && !event->attr.exclude_user)
		account->timer = known;
	if (known != account->timer)
		return;
	account->parts[sample->part].samples++;
	uint64_t period_ns = sample->period ?: known_event_period(known);
	account->parts[sample->part].cpu_ns += period_ns;
	if (sample->mode == MODE_KERNEL)
		account->kernel_mode_ns += period_ns;
}

static uint64_t sampled_ns(const struct time_account *account)
{
	uint64_t sum = 0;
	for (enum time_part part = 0; part < PART_COUNT; part++)
		sum += account->parts[part].cpu_ns;
	return sum;
}

/*
 * The timer's count misses no task, but runs on while a virtual machine's host has taken the CPU
 * away. The kernel's books leave that out, but can miss a process.
 */
uint64_t time_account_cpu_ns(const struct time_account *account)
{
	struct cpu_time booked = cpu_meter_total(&account->meter);
	uint64_t counted_ns = account->counted_ns, sampled = sampled_ns(account);
	if (account->is_host_wide)
		return sampled;
	uint64_t in_kernel_ns = account->kernel_mode_ns;
	uint64_t cpu_ns =
		MAX(booked.user_ns, sampled - in_kernel_ns) + MAX(booked.kernel_ns, in_kernel_ns);
	if (!counted_ns)
		return account->meter.works ? cpu_ns : 0;
	cpu_ns = MAX(cpu_ns, counted_ns - MIN(account->meter.stolen_ns, counted_ns));
	return MAX(MIN(cpu_ns, counted_ns), sampled);
}

struct error *time_account_store(const struct time_account *account, struct writer *writer)
{
	struct sampled_time parts[PART_COUNT];
	memcpy(parts, account->parts, sizeof(parts));
	uint64_t whole_ns = account->is_partial ? 0 : time_account_cpu_ns(account);
	bool knows_kernel = account->timer && !account->timer->event.attr.exclude_kernel;
	if (!whole_ns && !account->timer)
		return NULL;
	uint64_t rest_ns = whole_ns ? whole_ns - sampled_ns(account) : 0;
	if (whole_ns && account->meter.works && !account->is_host_wide) {
		/* The books go by the scheduler's ticks, which are fewer than the samples. */
		uint64_t booked_ns = cpu_meter_total(&account->meter).kernel_ns;
		uint64_t kernel_ns =
			MIN(booked_ns - MIN(account->kernel_mode_ns, booked_ns), rest_ns);
		parts[PART_KERNEL].cpu_ns += kernel_ns;
		rest_ns -= kernel_ns;
		knows_kernel = true;
		TRY(writer_put(writer, sql_store_faults, DB_INT(WRITER_RECORDING_ID),
			       DB_INT(cpu_meter_total(&account->meter).faults),
			       DB_INT(account->meter.repeated_faults)));
	}
	parts[PART_UNKNOWN].cpu_ns += rest_ns;
	if (!knows_kernel) {
		parts[PART_UNKNOWN].samples += parts[PART_KERNEL].samples;
		parts[PART_UNKNOWN].cpu_ns += parts[PART_KERNEL].cpu_ns;
	}
	for (enum time_part part = 0; part < PART_COUNT; part++)
		if (part != PART_KERNEL || knows_kernel)
			TRY(writer_put(writer, sql_store_time_part, DB_INT(WRITER_RECORDING_ID),
				       DB_TEXT(time_part_name(part) ?: "unknown"),
				       DB_INT(parts[part].samples), DB_INT(parts[part].cpu_ns)));
	return NULL;
}
