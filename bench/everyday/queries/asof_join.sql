SELECT e.currency, count(*) AS n, sum(e.amount * r.rate) AS converted
FROM events e ASOF JOIN rates r ON e.currency = r.currency AND e.ts >= r.ts GROUP BY e.currency
