SELECT user_id, count(*) AS n FROM clicks GROUP BY user_id ORDER BY n DESC LIMIT 10
