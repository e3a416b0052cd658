SELECT date_trunc('minute', viewed) AS m, count(*) AS n FROM clicks
WHERE site_id = 0 AND day BETWEEN DATE '2024-07-14' AND DATE '2024-07-15' AND source IN (-1, 2, 6) AND is_link = 0
GROUP BY m ORDER BY m LIMIT 10 OFFSET 100
