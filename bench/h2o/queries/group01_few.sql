SELECT id1, sum(v1) AS v1 FROM facts GROUP BY id1
