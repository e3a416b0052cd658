SELECT count(*), sum(b.amount)
FROM events c JOIN events b ON b.user_id = c.user_id AND b.ts > c.ts AND b.ts <= c.ts + INTERVAL '1 day'
WHERE c.kind = 'cart' AND b.kind = 'buy'
