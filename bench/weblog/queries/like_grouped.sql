SELECT country, count(*) AS n FROM hits WHERE agent LIKE '%iPhone%' AND status >= 400 GROUP BY country ORDER BY n DESC, country LIMIT 10;
