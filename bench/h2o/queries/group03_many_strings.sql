SELECT count(*), max(id3), max(v1), sum(v3)
FROM (SELECT id3, sum(v1) AS v1, avg(v3) AS v3 FROM facts GROUP BY id3) g
