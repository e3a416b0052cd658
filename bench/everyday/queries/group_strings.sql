SELECT sku, count(*) AS n, sum(price * quantity) AS revenue FROM events GROUP BY sku ORDER BY revenue DESC LIMIT 20
