SELECT
    (draw(i, 5) % 10)::INT AS id1,
    (i * 7907 % ($rows // 1000) + $rows // 10000)::INT AS id2,
    'id' || id1 AS id4,
    'id' || id2 AS id5,
    (draw(i, 6) % 100000000)::DOUBLE / 1000000 AS v2
FROM range($rows // 1000) AS numbers(i)
