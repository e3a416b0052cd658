CREATE TABLE people AS SELECT 42 AS id;
CREATE TABLE events (day date, user_id int, payload struct<kind: text>) PARTITIONED BY (day);
INSERT INTO events VALUES ('2024-05-01', 1, ROW('view'));
INSERT INTO events VALUES ('2024-05-01', 2, ROW('sale'));
INSERT INTO events VALUES ('2024-05-02', 1, ROW('view'));
COPY (SELECT 1 AS id, 2024 AS year, 'NO' AS country) TO 's3://bucket/export/' (FORMAT parquet, PARTITION_BY (year, country));
