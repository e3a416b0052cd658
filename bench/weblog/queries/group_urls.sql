SELECT url, count(*) AS n, sum(bytes) FROM hits GROUP BY url ORDER BY n DESC, url LIMIT 10;
