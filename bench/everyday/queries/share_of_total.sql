SELECT max(share), avg(share) FROM (SELECT amount / sum(amount) OVER (PARTITION BY sku) AS share FROM events) shares
