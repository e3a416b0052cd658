SELECT currency, avg(moving) AS mean, max(moving) AS peak
FROM (
    SELECT currency, avg(amount) OVER (PARTITION BY currency ORDER BY ts ROWS BETWEEN 29 PRECEDING AND CURRENT ROW) AS moving
    FROM events
) smoothed GROUP BY currency
