SELECT max(spent), avg(spent)
FROM (
    SELECT sum(amount) OVER (PARTITION BY user_id ORDER BY ts RANGE BETWEEN INTERVAL '7 days' PRECEDING AND CURRENT ROW) AS spent
    FROM events
) weeks
