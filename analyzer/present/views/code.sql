-- name: code
WITH uses AS (
    SELECT l.line_id, f.object_id, sum(samples) AS samples, total(cost) AS cost,
           total(variance) AS variance, total(store_cost) AS store_cost,
           max(op IN ('load', 'update')) AS loads, max(op IN ('store', 'update')) AS stores,
           heaviest(f.instruction_id, cost, samples) AS instruction_id,
           heaviest(field_id, cost, samples) AS field_id,
           heaviest(type_id, cost, samples) AS type_id
    FROM chosen_facts f LEFT JOIN code_lines l ON l.instruction_id = f.instruction_id
    GROUP BY 1, 2 ORDER BY 1, cost DESC, samples DESC),
sums AS (
    SELECT line_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, max(loads) AS loads, max(stores) AS stores,
           heaviest(instruction_id, cost, samples) AS instruction_id,
           heaviest(field_id, cost, samples) AS field_id,
           heaviest(u.type_id, cost, samples) AS type_id,
           heaviest(object_id, cost, samples) AS object_id,
           heaviest_part(object_id, cost, samples) AS object_share,
           count(object_id) AS object_count,
           json_group_array(json_object('object', o.name, 'object_id', o.id, 'samples', samples,
                                        'share', share(cost)))
               FILTER (WHERE o.id NOTNULL) AS objects
    FROM uses u LEFT JOIN object_rows o ON o.id = u.object_id GROUP BY 1)
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, samples,
       n.function, n.file, n.line, n.module, coalesce(n.label, '[unknown]') AS label, n.place,
       (SELECT ip FROM instructions WHERE id = s.instruction_id) AS ip,
       (SELECT function FROM inlined_callers WHERE instruction_id = s.instruction_id
        ORDER BY depth DESC LIMIT 1) AS inlined_into,
       CASE WHEN loads AND stores THEN 'update' WHEN loads THEN 'load' WHEN stores THEN 'store' END
           AS op,
       s.object_id, o.name AS object, s.object_share, s.objects,
       CASE WHEN object_count > 1 THEN '+' || (object_count - 1) || ' more' END AS others,
       y.name AS type, d.name AS field, y.name || coalesce('.' || d.name, '') AS member
FROM sums s
LEFT JOIN line_names n ON n.line_id = s.line_id
LEFT JOIN object_rows o ON o.id = s.object_id
LEFT JOIN field_rows d ON d.id = s.field_id
LEFT JOIN types y ON y.id = coalesce(d.type_id, s.type_id)
ORDER BY cost DESC, store_cost DESC, samples DESC, s.line_id;
