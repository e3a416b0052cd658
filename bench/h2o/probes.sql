-- The left side of every join. Nine in ten of its keys have a match.
SELECT
    (draw(i, 1) % 10)::INT AS id1,
    (draw(i, 2) % ($rows // 1000))::INT AS id2,
    (i * 7919 % ($rows // 2))::INT AS id3,
    'id' || id1 AS id4,
    'id' || id2 AS id5,
    'id' || id3 AS id6,
    (draw(i, 3) % 100000000)::DOUBLE / 1000000 AS v1
FROM range($rows // 2) AS numbers(i)
