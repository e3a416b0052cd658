SELECT search, min(url) AS url, min(title) AS title, count(*) AS n, count(DISTINCT user_id) AS users
FROM clicks WHERE title LIKE '%Portal%' AND url NOT LIKE '%newsletter%' AND search <> ''
GROUP BY search ORDER BY n DESC, search LIMIT 10
