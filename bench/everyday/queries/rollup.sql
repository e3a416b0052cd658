SELECT u.country, e.currency, e.kind, count(*) AS n, sum(e.price) AS price
FROM events e JOIN users u USING (user_id) GROUP BY ROLLUP (u.country, e.currency, e.kind) ORDER BY n DESC LIMIT 60
