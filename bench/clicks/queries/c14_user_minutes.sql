SELECT user_id, extract(minute FROM viewed) AS m, search, count(*) AS n
FROM clicks GROUP BY user_id, m, search ORDER BY n DESC LIMIT 10
