SELECT system, phone, count(DISTINCT user_id) AS users
FROM clicks WHERE phone <> '' GROUP BY system, phone ORDER BY users DESC LIMIT 10
