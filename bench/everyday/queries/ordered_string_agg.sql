SELECT count(*), sum(length(trail)), max(trail), count(*) FILTER (WHERE trail LIKE '%cart>buy%')
FROM (SELECT user_id, string_agg(kind, '>' ORDER BY ts) AS trail FROM events GROUP BY user_id) g
