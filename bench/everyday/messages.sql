-- The same kind of facts as JSON text, as a struct and as lists.
SELECT
    i AS id,
    '{"type":"' || ['open', 'click', 'bounce', 'reply'][1 + (hash(i, 1) % 4)::INT] || '","user":{"id":' || hash(i, 2) % 200000
        || ',"plan":"' || ['free', 'team', 'business'][1 + (hash(i, 3) % 3)::INT] || '"},"labels":["l' || hash(i, 4) % 30
        || '","l' || hash(i, 5) % 30 || '"],"subject":"Order ' || hash(i, 6) % 1000000 || ' has shipped","ms":'
        || hash(i, 7) % 5000 || '}' AS body,
    {
        'os': ['Android', 'iOS', 'Linux', 'macOS', 'Windows'][1 + (hash(i, 8) % 5)::INT],
        'build': 'build-' || hash(i, 9) % 1000000,
        'width': (320 + hash(i, 10) % 2000)::INT,
        'place': {'city': 'City ' || hash(i, 11) % 3000, 'latitude': (hash(i, 12) % 18000000)::DOUBLE / 100000 - 90}
    } AS device,
    ['tag' || hash(i, j, 13) % 20 * (hash(i, j, 14) % 20) FOR j IN range((hash(i, 15) % 6)::INT)] AS tags,
    [(hash(i, j, 16) % 1000)::INT FOR j IN range(1 + (hash(i, 17) % 7)::INT)] AS scores
FROM range($rows * 3 // 10) AS numbers(i)
