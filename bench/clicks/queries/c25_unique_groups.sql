SELECT view_id, address, count(*) AS n, sum(is_refresh) AS refreshes, avg(width) AS width
FROM clicks GROUP BY view_id, address ORDER BY n DESC, view_id LIMIT 10
