-- A month of web requests. Hashes of the row number make it repeatable; products of two skew it.
SELECT
    i AS id,
    TIMESTAMPTZ '2024-03-01 00:00:00+00' + to_milliseconds(i * 2592000000 // $rows) AS seen,
    (hash(i, 1) % 2000 * (hash(i, 2) % 2000) + hash(i, 3) % 7)::BIGINT AS visitor,
    'https://site' || hash(i, 4) % 20 || '.example/'
        || ['news', 'shop', 'video', 'help', 'search', 'account'][1 + (hash(i, 5) % 6)::INT]
        || '/' || hash(i, 6) % 400 * (hash(i, 7) % 400) AS url,
    'Mozilla/5.0 (' || ['Windows NT 10.0', 'Macintosh', 'X11; Linux', 'iPhone', 'Android 14'][1 + (hash(i, 8) % 5)::INT]
        || ') Browser/' || hash(i, 9) % 120 AS agent,
    chr(65 + (hash(i, 10) % 13)::INT) || chr(65 + (hash(i, 11) % 13)::INT) AS country,
    [200, 200, 200, 200, 200, 200, 301, 304, 404, 500][1 + (hash(i, 12) % 10)::INT] AS status,
    (hash(i, 13) % 1000 * (hash(i, 14) % 500))::INT AS bytes
FROM range($rows) AS numbers(i)
