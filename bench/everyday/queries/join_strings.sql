SELECT p.category, count(*) AS n, sum(e.amount - p.cost) AS margin FROM events e JOIN products p USING (sku) GROUP BY p.category
