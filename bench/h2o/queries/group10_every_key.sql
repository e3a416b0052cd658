SELECT count(*), max(v3), max(n)
FROM (SELECT sum(v3) AS v3, count(*) AS n FROM facts GROUP BY id1, id2, id3, id4, id5, id6) g
