SELECT count(DISTINCT visitor) FROM hits;
