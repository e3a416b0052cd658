SELECT region, count(DISTINCT user_id) AS users FROM clicks GROUP BY region ORDER BY users DESC LIMIT 10
