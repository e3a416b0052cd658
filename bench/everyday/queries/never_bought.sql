SELECT country, count(*) AS n FROM users u
WHERE NOT EXISTS (SELECT 1 FROM events e WHERE e.user_id = u.user_id AND e.kind = 'buy') GROUP BY country
