-- The same kind of facts as JSON text, as a struct and as lists.
SELECT
    i AS id,
    '{"type":"' || ['open', 'click', 'bounce', 'reply'][1 + (draw(i, 1) % 4)::INT] || '","user":{"id":' || draw(i, 2) % 200000
        || ',"plan":"' || ['free', 'team', 'business'][1 + (draw(i, 3) % 3)::INT] || '"},"labels":["l' || draw(i, 4) % 30
        || '","l' || draw(i, 5) % 30 || '"],"subject":"Order ' || draw(i, 6) % 1000000 || ' has shipped","ms":'
        || draw(i, 7) % 5000 || '}' AS body,
    {
        'os': ['Android', 'iOS', 'Linux', 'macOS', 'Windows'][1 + (draw(i, 8) % 5)::INT],
        'build': 'build-' || draw(i, 9) % 1000000,
        'width': (320 + draw(i, 10) % 2000)::INT,
        'place': {'city': 'City ' || draw(i, 11) % 3000, 'latitude': (draw(i, 12) % 18000000)::DOUBLE / 100000 - 90}
    } AS device,
    ['tag' || draw(i, j, 13) % 20 * (draw(i, j, 14) % 20) FOR j IN range((draw(i, 15) % 6)::INT)] AS tags,
    [(draw(i, j, 16) % 1000)::INT FOR j IN range(1 + (draw(i, 17) % 7)::INT)] AS scores
FROM range($rows * 3 // 10) AS numbers(i)
