SELECT site_id, avg(length(url)) AS mean, count(*) AS n
FROM clicks WHERE url <> '' GROUP BY site_id HAVING count(*) > 100 ORDER BY mean DESC LIMIT 25
