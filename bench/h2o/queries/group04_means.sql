SELECT id4, avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3 FROM facts GROUP BY id4
