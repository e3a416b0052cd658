SELECT count(*), max(total) FROM (SELECT sum(price) OVER (PARTITION BY user_id ORDER BY ts) AS total FROM events) running
WHERE total > 5000
