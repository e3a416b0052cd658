SELECT decile, min(amount) AS low, max(amount) AS high
FROM (SELECT amount, ntile(10) OVER (ORDER BY amount) AS decile FROM events) tiles GROUP BY decile
