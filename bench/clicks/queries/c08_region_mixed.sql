SELECT region, sum(advertiser) AS ads, count(*) AS n, avg(width) AS width, count(DISTINCT user_id) AS users
FROM clicks GROUP BY region ORDER BY n DESC LIMIT 10
