SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) AS p50,
    percentile_cont(0.9) WITHIN GROUP (ORDER BY amount) AS p90,
    percentile_cont(0.99) WITHIN GROUP (ORDER BY amount) AS p99
FROM events
