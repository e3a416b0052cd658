SELECT search, count(DISTINCT user_id) AS users FROM clicks WHERE search <> '' GROUP BY search ORDER BY users DESC LIMIT 10
