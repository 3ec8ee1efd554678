-- name: fields
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples, loads, stores, t.threads,
       y.name AS type, d.name AS field, y.name || coalesce('.' || d.name, '') AS member,
       d.offset, coalesce(d.size, y.size) AS size,
       o.id AS object_id, o.kind AS object_kind, o.name AS object, o.variable,
       o.label AS object_label, object_share, n.function, w.own_function, w.lead_function
FROM (SELECT type_id, field_id, sum(samples) AS samples, total(cost) AS cost,
             total(variance) AS variance, total(store_cost) AS store_cost,
             sum(samples * (op IN ('load', 'update'))) AS loads,
             sum(samples * (op IN ('store', 'update'))) AS stores,
             heaviest(object_id, cost, samples) AS object_id,
             heaviest_part(object_id, cost, samples) AS object_share,
             heaviest(l.function_id, cost, samples) AS function_id,
             heaviest(l.lead_function_id, cost, samples) AS lead_function_id
      FROM chosen_sums f
      LEFT JOIN code_lines l ON l.instruction_id = f.instruction_id
      WHERE type_id NOTNULL GROUP BY 1, 2) s
LEFT JOIN (SELECT type_id, field_id, count(DISTINCT task_id) AS threads FROM chosen_sums
           WHERE type_id NOTNULL GROUP BY 1, 2) t
    ON t.type_id = s.type_id AND t.field_id IS s.field_id
CROSS JOIN types y ON y.id = s.type_id
LEFT JOIN field_rows d ON d.id = s.field_id
LEFT JOIN object_labels o ON o.id = s.object_id
LEFT JOIN instruction_names n ON n.instruction_id = s.function_id
LEFT JOIN line_names w ON w.instruction_id = s.lead_function_id
ORDER BY cost DESC, store_cost DESC, samples DESC, y.id, d.id;
