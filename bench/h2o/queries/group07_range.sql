SELECT count(*), max(id3), sum(width) FROM (SELECT id3, max(v1) - min(v2) AS width FROM facts GROUP BY id3) g
