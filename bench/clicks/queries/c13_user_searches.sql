SELECT user_id, search, count(*) AS n FROM clicks GROUP BY user_id, search ORDER BY n DESC LIMIT 10
