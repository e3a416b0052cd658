-- Partition a table so that a query skips files, and compact one that has many.
-- :'csv' is examples/pantry.csv, or any file with the columns FOODNAME and GROUP.

CREATE OR REPLACE TEMP VIEW food_csv AS SELECT * FROM read_csv(:'csv', header => true);
CREATE OR REPLACE TABLE food AS SELECT * FROM food_csv;
CREATE OR REPLACE TABLE food_by_group PARTITIONED BY ("GROUP") AS SELECT * FROM food_csv;

SELECT 'plain', count(*) FROM food WHERE "GROUP" = 'Herbs and Spices';
SELECT 'partitioned', count(*) FROM food_by_group WHERE "GROUP" = 'Herbs and Spices';
EXPLAIN ANALYZE SELECT FOODNAME FROM food_by_group WHERE "GROUP" = 'Herbs and Spices';

CREATE OR REPLACE TEMP VIEW herbs AS
SELECT count(*) AS herbs, (SELECT numFiles FROM (DESCRIBE DETAIL food) d) AS files
FROM food WHERE "GROUP" = 'Herbs and Spices';

INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
SELECT 'appended', * FROM herbs;

OPTIMIZE food;
SELECT 'compacted', * FROM herbs;

OPTIMIZE food ZORDER BY (FOODNAME);
SELECT 'z-ordered', * FROM herbs;
SELECT 'first', FOODNAME FROM food WHERE "GROUP" = 'Herbs and Spices' ORDER BY FOODNAME LIMIT 1;
