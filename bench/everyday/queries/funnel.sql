SELECT count(viewed) AS viewed, count(*) FILTER (WHERE carted > viewed) AS carted,
    count(*) FILTER (WHERE carted > viewed AND bought > carted) AS bought
FROM (
    SELECT min(ts) FILTER (WHERE kind = 'view') AS viewed, min(ts) FILTER (WHERE kind = 'cart') AS carted,
        min(ts) FILTER (WHERE kind = 'buy') AS bought
    FROM events GROUP BY user_id
) steps
