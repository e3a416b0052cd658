SELECT extract(dow FROM ts) AS day, extract(hour FROM ts) AS hour, count(*) AS n, round(avg(amount)) AS amount
FROM events GROUP BY 1, 2
