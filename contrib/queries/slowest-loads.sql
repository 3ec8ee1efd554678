-- Which single loads took longest? (PEBS, IBS)
SELECT weight AS cycles, level, printf('0x%x', addr) AS addr, object, field, function, line, tid
FROM samples
WHERE weight IS NOT NULL AND addr IS NOT NULL AND op IS NOT 'store'
ORDER BY weight DESC, sample_id
LIMIT 20;
