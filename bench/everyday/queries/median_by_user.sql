SELECT count(*), sum(middle) FROM (SELECT user_id, median(amount) AS middle FROM events GROUP BY user_id) g
