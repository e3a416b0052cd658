SELECT date_trunc('hour', seen) AS h, count(*), avg(bytes) FROM hits GROUP BY h ORDER BY h;
