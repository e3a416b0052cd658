SELECT c.campaign, count(*) AS n, sum(e.amount) AS amount
FROM events e JOIN campaigns c ON e.ts >= c.lo AND e.ts < c.hi GROUP BY c.campaign ORDER BY n DESC, campaign LIMIT 20
