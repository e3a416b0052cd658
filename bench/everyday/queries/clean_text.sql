SELECT upper(split_part(path, '/', 2)) AS section, lower(split_part(path, '=', 2)) AS source, count(*) AS n
FROM events WHERE path NOT ILIKE '%DIRECT' GROUP BY 1, 2
