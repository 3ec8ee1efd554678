-- The columns of `loadstone export --table sums`, in order, for the readers' `columns` option.
SET VARIABLE sums_columns = {
    recording: 'VARCHAR', capture_id: 'BIGINT', host: 'VARCHAR', cpu_model: 'VARCHAR',
    started_at: 'BIGINT', duration_ns: 'BIGINT', complete: 'BIGINT', lost: 'BIGINT',
    filters: 'VARCHAR', recording_samples: 'BIGINT',
    program: 'VARCHAR', program_build_id: 'VARCHAR', comm: 'VARCHAR', module: 'VARCHAR',
    module_build_id: 'VARCHAR', function: 'VARCHAR', own_function: 'VARCHAR',
    object_kind: 'VARCHAR', object: 'VARCHAR', variable: 'VARCHAR', object_key: 'VARCHAR',
    type: 'VARCHAR', type_size: 'BIGINT', field: 'VARCHAR', field_offset: 'BIGINT',
    part: 'VARCHAR', op: 'VARCHAR', level: 'VARCHAR', hitm: 'BIGINT', tlb_miss: 'BIGINT',
    cpu_node: 'BIGINT', mem_node: 'BIGINT', remote: 'BIGINT',
    source: 'VARCHAR', event: 'VARCHAR', metric: 'VARCHAR', unit: 'VARCHAR', samples: 'BIGINT',
    period: 'DOUBLE', cost: 'DOUBLE'
};

-- The columns of `loadstone export --table samples`, in order, for the readers' `columns` option.
SET VARIABLE samples_columns = {
    sample_id: 'BIGINT', capture_id: 'BIGINT', time_ns: 'BIGINT', pid: 'BIGINT', tid: 'BIGINT',
    comm: 'VARCHAR', cpu: 'BIGINT', cpu_node: 'BIGINT', source: 'VARCHAR', event: 'VARCHAR',
    period: 'BIGINT', ip: 'VARCHAR', module: 'VARCHAR', function: 'VARCHAR', file: 'VARCHAR',
    line: 'BIGINT', addr: 'VARCHAR', addr_quality: 'VARCHAR', phys_addr: 'VARCHAR',
    mem_node: 'BIGINT', op: 'VARCHAR', level: 'VARCHAR', hitm: 'BIGINT', weight: 'BIGINT',
    data_src: 'VARCHAR', object_kind: 'VARCHAR', object: 'VARCHAR', object_offset: 'BIGINT',
    object_id: 'BIGINT', type: 'VARCHAR', field: 'VARCHAR', elapsed_ns: 'BIGINT',
    thread_id: 'BIGINT', weight2: 'BIGINT', tlb_miss: 'BIGINT', locked: 'BIGINT', width: 'BIGINT',
    node_gap: 'VARCHAR', cacheline: 'VARCHAR', page: 'VARCHAR', part: 'VARCHAR',
    variable: 'VARCHAR', own_function: 'VARCHAR', own_file: 'VARCHAR', own_line: 'BIGINT',
    page_size: 'BIGINT', first_touch_id: 'BIGINT', process_id: 'BIGINT', program: 'VARCHAR'
};
