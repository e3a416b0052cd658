-- Without variance, DuckDB's correlation is NaN and ours NULL.
SELECT count(*), sum(r2) FILTER (WHERE r2 < 2)
FROM (SELECT id2, id4, power(corr(v1, v2), 2) AS r2 FROM facts GROUP BY id2, id4) g
