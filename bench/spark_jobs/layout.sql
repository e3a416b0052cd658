CREATE OR REPLACE TEMP VIEW food_csv USING csv OPTIONS (path :'csv', header true, inferSchema true);
CREATE OR REPLACE TABLE food USING DELTA AS SELECT * FROM food_csv;
CREATE OR REPLACE TABLE food_by_group USING DELTA PARTITIONED BY (`GROUP`) AS SELECT * FROM food_csv;

SELECT 'plain', count(*) FROM food WHERE `GROUP` = 'Herbs and Spices';
SELECT 'partitioned', count(*) FROM food_by_group WHERE `GROUP` = 'Herbs and Spices';
SELECT FOODNAME FROM food_by_group WHERE `GROUP` = 'Herbs and Spices';

INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
INSERT INTO food SELECT * FROM food_csv;
SELECT 'appended', count(*) FROM food WHERE `GROUP` = 'Herbs and Spices';
DESCRIBE DETAIL food;

OPTIMIZE food;
SELECT 'compacted', count(*) FROM food WHERE `GROUP` = 'Herbs and Spices';
DESCRIBE DETAIL food;

OPTIMIZE food ZORDER BY (FOODNAME);
SELECT 'z-ordered', count(*) FROM food WHERE `GROUP` = 'Herbs and Spices';
DESCRIBE DETAIL food;
SELECT 'first', FOODNAME FROM food WHERE `GROUP` = 'Herbs and Spices' ORDER BY FOODNAME LIMIT 1;
