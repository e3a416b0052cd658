-- Keys of few and of many values, as text and as integers, in no order.
SELECT
    printf('id%03d', 1 + draw(i, 1) % 100) AS id1,
    printf('id%03d', 1 + draw(i, 2) % 100) AS id2,
    printf('id%010d', 1 + draw(i, 3) % ($rows // 100)) AS id3,
    (1 + draw(i, 4) % 100)::INT AS id4,
    (1 + draw(i, 5) % 100)::INT AS id5,
    (1 + draw(i, 6) % ($rows // 100))::INT AS id6,
    (1 + draw(i, 7) % 5)::INT AS v1,
    (1 + draw(i, 8) % 15)::INT AS v2,
    (draw(i, 9) % 100000000)::DOUBLE / 1000000 AS v3
FROM range($rows) AS numbers(i)
