SELECT count(*), avg(sessions), max(sessions)
FROM (
    SELECT user_id, sum(CASE WHEN earlier IS NULL OR ts > earlier + INTERVAL '2 days' THEN 1 ELSE 0 END) AS sessions
    FROM (SELECT user_id, ts, lag(ts) OVER (PARTITION BY user_id ORDER BY ts) AS earlier FROM events) gaps
    GROUP BY user_id
) counted
