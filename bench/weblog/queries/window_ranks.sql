SELECT country, place, id, bytes
FROM (SELECT country, id, bytes, row_number() OVER (PARTITION BY country ORDER BY bytes DESC, id) AS place FROM hits) AS ranked
WHERE place <= 3
ORDER BY country, place;
