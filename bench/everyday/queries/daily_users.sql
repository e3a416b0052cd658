SELECT CAST(ts AS date) AS day, count(DISTINCT user_id) AS users, count(DISTINCT sku) AS products FROM events GROUP BY 1
