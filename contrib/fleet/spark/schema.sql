-- The columns of `loadstone export --table sums`, in order, for a view's definition.
SET sums_columns =
    recording STRING, capture_id BIGINT, host STRING, cpu_model STRING, started_at BIGINT,
    duration_ns BIGINT, complete BIGINT, lost BIGINT, filters STRING, recording_samples BIGINT,
    program STRING, program_build_id STRING, comm STRING, module STRING, module_build_id STRING,
    function STRING, own_function STRING,
    object_kind STRING, object STRING, variable STRING, object_key STRING, type STRING,
    type_size BIGINT, field STRING, field_offset BIGINT,
    part STRING, op STRING, level STRING, hitm BIGINT, tlb_miss BIGINT, cpu_node BIGINT,
    mem_node BIGINT, remote BIGINT,
    source STRING, event STRING, metric STRING, unit STRING, samples BIGINT, period DOUBLE,
    cost DOUBLE;

-- The columns of `loadstone export --table samples`, in order, for a view's definition.
SET samples_columns =
    sample_id BIGINT, capture_id BIGINT, time_ns BIGINT, pid BIGINT, tid BIGINT, comm STRING,
    cpu BIGINT, cpu_node BIGINT, source STRING, event STRING, period BIGINT, ip STRING,
    module STRING, function STRING, file STRING, line BIGINT, addr STRING, addr_quality STRING,
    phys_addr STRING, mem_node BIGINT, op STRING, level STRING, hitm BIGINT, weight BIGINT,
    data_src STRING, object_kind STRING, object STRING, object_offset BIGINT, object_id BIGINT,
    type STRING, field STRING, elapsed_ns BIGINT, thread_id BIGINT, weight2 BIGINT, tlb_miss BIGINT,
    locked BIGINT, width BIGINT, node_gap STRING, cacheline STRING, page STRING, part STRING,
    variable STRING, own_function STRING, own_file STRING, own_line BIGINT, page_size BIGINT,
    first_touch_id BIGINT, process_id BIGINT, program STRING;
