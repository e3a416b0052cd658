SELECT search_engine, address, count(*) AS n, sum(is_refresh) AS refreshes, avg(width) AS width
FROM clicks WHERE search <> '' GROUP BY search_engine, address ORDER BY n DESC LIMIT 10
