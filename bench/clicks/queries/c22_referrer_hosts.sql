SELECT regexp_replace(referrer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host,
    avg(length(referrer)) AS mean, count(*) AS n, min(referrer) AS first_referrer
FROM clicks WHERE referrer <> '' GROUP BY host ORDER BY n DESC, host LIMIT 25
