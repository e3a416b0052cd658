SELECT count(*)
FROM (SELECT seen - lag(seen) OVER (PARTITION BY visitor ORDER BY id) AS pause FROM hits) AS steps
WHERE pause IS NULL OR pause > INTERVAL '30 minutes';
