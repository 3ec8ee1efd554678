-- name: remove
DROP VIEW IF EXISTS temp.line_facts;
DROP TABLE IF EXISTS temp.line_sums;

-- name: add_up
-- A line's op and field are left out unless they speak for ?1 of it. An op is `update` if loads and
-- stores each are ?2 of its accesses.
CREATE TEMP TABLE line_sums AS
WITH lined AS (SELECT * FROM line_facts),
sums AS (
    SELECT line_id, sum(samples) AS samples, total(cost) AS cost, total(variance) AS variance,
           total(store_cost) AS store_cost, total(relative_period) AS relative_period,
           total(relative_period * (op NOTNULL)) AS accesses,
           total(relative_period * (op IN ('load', 'update'))) AS loads,
           total(relative_period * (op IN ('store', 'update'))) AS stores,
           heaviest(instruction_id, cost, samples) AS instruction_id,
           heaviest(object_id, cost, samples) AS object_id,
           heaviest_part(object_id, cost, samples) AS object_share
    FROM lined GROUP BY 1),
uses AS (
    SELECT line_id, count(*) AS object_count,
           json_group_array(json_object('object', name, 'variable', variable,
                                        'object_id', object_id, 'samples', samples,
                                        'share', share(cost))) AS objects
    FROM (SELECT line_id, object_id, o.name, o.variable, sum(samples) AS samples,
                 total(cost) AS cost
          FROM lined CROSS JOIN object_labels o ON o.id = object_id
          GROUP BY 1, 2 ORDER BY 1, cost DESC, samples DESC)
    GROUP BY 1),
-- Other objects have no say in the field. A member is a field's id, a plain type's id negated, or
-- 0 for the object's data without a type.
votes AS (
    SELECT line_id, f.cost, f.samples,
           CASE WHEN f.object_id = s.object_id THEN coalesce(field_id, -type_id, 0)
                WHEN f.object_id ISNULL THEN coalesce(field_id, -type_id) END AS member_id
    FROM lined f JOIN sums s USING (line_id)),
members AS (
    SELECT line_id, heaviest(member_id, cost, samples) AS member_id FROM votes
    GROUP BY 1 HAVING heaviest_part(member_id, cost, samples) >= ?1)
SELECT share(cost) AS share, share_error(cost, variance) AS share_error,
       store_share(store_cost) AS store_share, s.line_id, samples, cost, store_cost,
       instruction_id,
       CASE WHEN NOT accesses OR accesses < ?1 * relative_period THEN NULL
            WHEN min(loads, stores) >= ?2 * accesses THEN 'update'
            WHEN loads > stores THEN 'load' ELSE 'store' END AS op,
       s.object_id, o.name AS object, o.variable, o.label AS object_label, s.object_share,
       coalesce(u.objects, '[]') AS objects,
       CASE WHEN object_count > 1 THEN '+' || (object_count - 1) || ' more' END AS others,
       y.name AS type, d.name AS field, y.name || coalesce('.' || d.name, '') AS member
FROM sums s
LEFT JOIN uses u ON u.line_id = s.line_id
LEFT JOIN members m ON m.line_id = s.line_id
LEFT JOIN object_labels o ON o.id = s.object_id
LEFT JOIN field_rows d ON d.id = m.member_id
LEFT JOIN types y ON y.id = coalesce(d.type_id, -m.member_id);
