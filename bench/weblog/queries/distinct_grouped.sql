SELECT country, count(DISTINCT visitor) AS visitors FROM hits GROUP BY country ORDER BY visitors DESC, country LIMIT 10;
