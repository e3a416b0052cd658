SELECT url, count(*) AS n FROM clicks GROUP BY url ORDER BY n DESC LIMIT 10
