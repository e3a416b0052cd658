SELECT floor(amount / 25) AS bucket, count(*) AS n, avg(coalesce(latency, 0)) AS latency FROM events GROUP BY 1 ORDER BY 1
