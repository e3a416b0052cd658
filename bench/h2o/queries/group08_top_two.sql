SELECT count(*), sum(id6), sum(v3)
FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place FROM facts) g
WHERE place <= 2
