SELECT CAST(body AS json) ->> 'type' AS type, CAST(body AS json) -> 'user' ->> 'plan' AS plan,
    count(*) AS n, avg(CAST(CAST(body AS json) ->> 'ms' AS int)) AS ms
FROM messages GROUP BY 1, 2
