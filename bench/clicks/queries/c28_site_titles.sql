SELECT title, count(*) AS n FROM clicks
WHERE site_id = 0 AND day BETWEEN DATE '2024-07-03' AND DATE '2024-07-28' AND is_refresh = 0 AND title <> ''
GROUP BY title ORDER BY n DESC LIMIT 10
