SELECT kind, count(*) AS n, sum(amount) AS amount
FROM (SELECT kind, amount, row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) AS place FROM events) ranked
WHERE place = 1 GROUP BY kind
