SELECT source, search_engine, CASE WHEN search_engine = 0 AND advertiser = 0 THEN referrer ELSE '' END AS origin,
    url, count(*) AS n
FROM clicks WHERE site_id = 0 AND day >= DATE '2024-07-10' AND is_refresh = 0
GROUP BY source, search_engine, origin, url ORDER BY n DESC, source, search_engine, origin, url LIMIT 10 OFFSET 100
