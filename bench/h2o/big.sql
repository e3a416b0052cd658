SELECT
    (draw(i, 7) % 10)::INT AS id1,
    (draw(i, 8) % ($rows // 1000))::INT AS id2,
    (i * 104729 % ($rows // 2) + $rows // 20)::INT AS id3,
    'id' || id1 AS id4,
    'id' || id2 AS id5,
    'id' || id3 AS id6,
    (draw(i, 9) % 100000000)::DOUBLE / 1000000 AS v2
FROM range($rows // 2) AS numbers(i)
