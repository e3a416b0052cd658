SELECT search, count(*) AS n FROM clicks WHERE search <> '' GROUP BY search ORDER BY n DESC LIMIT 10
