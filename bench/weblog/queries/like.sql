SELECT count(*) FROM hits WHERE url LIKE '%shop/12%';
