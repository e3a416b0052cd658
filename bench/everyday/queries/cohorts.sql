SELECT extract(year FROM u.joined) AS year, extract(quarter FROM u.joined) AS quarter, extract(month FROM e.ts) AS month,
    count(DISTINCT user_id) AS users
FROM events e JOIN users u USING (user_id) GROUP BY 1, 2, 3
