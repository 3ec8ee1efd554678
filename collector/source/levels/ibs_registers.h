/* The registers of an IBS op, which kernels before 6.1 hand over without decoding them. */
#pragma once

#include "collector/perf/perf_record.h"
#include "collector/resolve/decoded_sample.h"

enum ibs_quirk {
	IBS_ERRATUM_1293 = 1 << 0, /* the source of some loads is misreported */
};

/* Fills what `decoded` still lacks from the sample's RAW field. */
void ibs_registers_decode(const struct sample *sample, unsigned quirks,
			  struct decoded_sample *decoded);
