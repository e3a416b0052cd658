SELECT date_trunc('month', ts) AS month,
    sum(CASE WHEN kind = 'view' THEN amount ELSE 0 END) AS viewed,
    sum(CASE WHEN kind = 'cart' THEN amount ELSE 0 END) AS carted,
    sum(price * quantity) FILTER (WHERE kind = 'buy') AS bought,
    count(*) FILTER (WHERE kind = 'search' AND latency > 1000) AS slow_searches
FROM events GROUP BY 1 ORDER BY 1
