SELECT id, url, bytes FROM hits ORDER BY bytes DESC, id LIMIT 10;
