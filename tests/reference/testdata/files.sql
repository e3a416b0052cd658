COPY (SELECT 'Kale' AS name, 'Vegetables' AS "GROUP") TO 'food.csv' (FORMAT csv, HEADER);
COPY (SELECT 'Plum' AS name, 'Fruits' AS "GROUP") TO 'more/fruit.csv' (FORMAT csv, HEADER);
COPY (SELECT 1 AS id) TO 's3://bucket/events/2024/may.jsonl.gz';
