-- Keys, and then columns of every type. The values follow from $seed, so a seed that repeats makes dictionaries.
WITH drawn AS (
    SELECT i, $seed AS s, ['alpha', 'Bravo', 'charlie', 'delta', 'Echo', 'foxtrot', 'golf', 'hotel', 'India'] AS words
    FROM range($rows) AS numbers(i)
)
SELECT
    i AS id,
    (draw(i, 101) % 10)::BIGINT AS few,
    (draw(i, 102) % ($rows // 10))::BIGINT AS many,
    (CASE WHEN draw(i, 103) % 2 = 0 THEN 7 ELSE many END)::BIGINT AS skewed,
    'customer-key-' || few AS few_text,
    'customer-key-' || many AS many_text,
    'customer-key-' || skewed AS skewed_text,
    draw(s, 1) % 2 = 0 AS flag,
    (1 + draw(s, 2) % 11)::TINYINT AS tiny,
    (1 + draw(s, 3) % 120)::SMALLINT AS small,
    (1 + draw(s, 4) % 1000000)::INT AS int1,
    (1 + draw(s, 5) % 2000)::INT AS int2,
    (1 + draw(s, 6) % 4000000000)::BIGINT AS big1,
    (1 + draw(s, 7) % 1000000)::BIGINT AS big2,
    ((1 + draw(s, 8) % 1000000) / 64)::FLOAT AS single,
    (1 + draw(s, 9) % 999999998)::DOUBLE / 1e9 AS fraction,
    1 + (draw(s, 10) % 99000000)::DOUBLE / 1e6 AS measure,
    ((100 + draw(s, 11) % 10000000)::DECIMAL(12, 0) * 0.01)::DECIMAL(12, 2) AS price,
    ((1 + draw(s, 12) % 30000)::DECIMAL(8, 0) * 0.0001)::DECIMAL(8, 4) AS rate,
    ((draw(s, 13) % 1000000000000000000)::DECIMAL(30, 0) * 0.00000001)::DECIMAL(30, 8) AS wide,
    DATE '1990-01-01' + (draw(s, 14) % 14000)::INT AS day1,
    DATE '2020-01-01' + (draw(s, 15) % 2000)::INT AS day2,
    TIMESTAMP '2020-01-01' + to_milliseconds((draw(s, 16) % 150000000000)::BIGINT) AS stamp1,
    TIMESTAMP '2010-01-01' + to_seconds((draw(s, 17) % 150000000)::BIGINT) AS stamp2,
    stamp1 AT TIME ZONE 'UTC' AS instant1,
    stamp2 AT TIME ZONE 'UTC' AS instant2,
    words[1 + (draw(s, 18) % 9)::INT] || ' ' || draw(s, 19) % 1000000 || ' '
        || CASE WHEN draw(s, 20) % 20 = 0 THEN 'café' ELSE words[1 + (draw(s, 21) % 9)::INT] END || ' street' AS phrase,
    words[1 + (draw(s, 22) % 9)::INT] || draw(s, 23) % 100000 AS word,
    encode(word) AS bytes,
    int1::TEXT AS int_text,
    price::TEXT AS decimal_text,
    day1::TEXT AS day_text,
    stamp1::TEXT AS stamp_text,
    md5(s::TEXT)::UUID::TEXT AS uuid_text,
    '{"a":' || int1 || ',"name":"' || word || '","list":[1,' || int2 || ',3],"inner":{"b":' || price || '}}' AS document,
    '[' || int1 || ',' || int2 || ',"' || word || '"]' AS json_list,
    [(draw(s, j) % 50)::INT FOR j IN range(1 + (draw(s, 24) % 6)::INT)] AS numbers,
    [words[1 + (draw(s, j) % 9)::INT] FOR j IN range(1 + (draw(s, 25) % 4)::INT)] AS tags,
    MAP {'a': int1, 'b': int2} AS pairs,
    {'n': int1, 'label': word, 'deep': {'x': measure, 'y': phrase}} AS record,
    [{'n': int2, 'label': word}, {'n': int1, 'label': 'other'}] AS records
FROM drawn
