-- Periods of up to a day and a half, which overlap in places.
SELECT
    i::INT AS campaign,
    TIMESTAMP '2024-01-01' + to_minutes(i * 1054) AS lo,
    lo + to_minutes(60 + (draw(i, 1) % 2100)::INT) AS hi
FROM range(500) AS numbers(i)
