SELECT (i + 1)::INT AS id1, 'id' || id1 AS id4, (draw(i, 4) % 100000000)::DOUBLE / 1000000 AS v2
FROM range(10) AS numbers(i)
