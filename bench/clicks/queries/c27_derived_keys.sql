SELECT address, address - 1 AS a1, address - 2 AS a2, address - 3 AS a3, count(*) AS n
FROM clicks GROUP BY address, address - 1, address - 2, address - 3 ORDER BY n DESC LIMIT 10
