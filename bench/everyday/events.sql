-- A year of a shop's events, in order of time. No two have the same time.
SELECT
    i AS id,
    TIMESTAMP '2024-01-01' + to_milliseconds(i * 2 * 31622400000 // $rows) AS ts,
    (draw(i, 1) % ($rows // 50) * (1 + draw(i, 2) % 4) // 4)::BIGINT AS user_id,
    'SKU-' || lpad((draw(i, 3) % 100000)::TEXT, 6, '0') || '-STD' AS sku,
    ['view', 'view', 'view', 'view', 'search', 'search', 'cart', 'buy'][1 + (draw(i, 4) % 8)::INT] AS kind,
    ['USD', 'EUR', 'GBP', 'JPY', 'CHF', 'NOK', 'BRL', 'INR'][1 + (draw(i, 5) % 8)::INT] AS currency,
    (1 + draw(i, 6) % 9)::INT AS quantity,
    ((draw(i, 7) % 50000)::DECIMAL(12, 0) * 0.01)::DECIMAL(12, 2) AS price,
    (draw(i, 8) % 10000 * (draw(i, 9) % 10000))::DOUBLE / 100000 + quantity AS amount,
    CASE WHEN draw(i, 10) % 10 > 0 THEN (draw(i, 11) % 60 * (draw(i, 12) % 60))::INT END AS latency,
    '/' || ['home', 'item', 'cart', 'help', 'offers'][1 + (draw(i, 13) % 5)::INT] || '/' || draw(i, 14) % 1000000
        || '?ref=' || ['mail', 'Search', 'social', 'direct'][1 + (draw(i, 15) % 4)::INT] AS path
FROM range($rows // 2) AS numbers(i)
