SELECT count(DISTINCT search) FROM clicks
