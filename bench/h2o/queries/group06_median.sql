SELECT count(*), sum(middle), sum(spread)
FROM (SELECT id4, id5, median(v3) AS middle, stddev(v3) AS spread FROM facts GROUP BY id4, id5) g
