SELECT
    'SKU-' || lpad((i * 7919 % 100000)::TEXT, 6, '0') || '-STD' AS sku,
    'Category ' || draw(i, 1) % 40 AS category,
    (draw(i, 2) % 20000)::DOUBLE / 100 AS cost
FROM range(100000) AS numbers(i)
