-- A quote for each currency every ten minutes.
SELECT
    ['USD', 'EUR', 'GBP', 'JPY', 'CHF', 'NOK', 'BRL', 'INR'][1 + i % 8] AS currency,
    TIMESTAMP '2024-01-01' + to_seconds(i * 75) AS ts,
    0.5 + (draw(i, 1) % 10000)::DOUBLE / 10000 AS rate
FROM range(421632) AS numbers(i)
