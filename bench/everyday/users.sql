SELECT
    i AS user_id,
    ['Ada', 'Björn', 'Chen', 'Dara', 'Emil', 'Fatima', 'Gus'][1 + (draw(i, 1) % 7)::INT] || ' ' || substr(md5(i::TEXT), 1, 8) AS name,
    chr(65 + (draw(i, 2) % 7)::INT) || chr(65 + (draw(i, 3) % 7)::INT) AS country,
    DATE '2022-01-01' + (draw(i, 4) % 730)::INT AS joined,
    CASE WHEN i > 0 THEN i // (2 + (draw(i, 5) % 5)::INT) END AS invited_by
FROM range($rows // 50) AS numbers(i)
