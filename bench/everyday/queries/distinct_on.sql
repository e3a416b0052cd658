SELECT count(*), sum(amount) FROM (SELECT DISTINCT ON (sku) sku, amount FROM events ORDER BY sku, ts DESC) latest
