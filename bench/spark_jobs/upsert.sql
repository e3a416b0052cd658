CREATE OR REPLACE TABLE delta.:"table" USING DELTA AS
SELECT * FROM VALUES (1, 'Alice'), (2, 'Bob') AS people (id, name);

MERGE INTO delta.:"table" t
USING (SELECT * FROM VALUES (11, 'Ana Clara'), (2, 'Bob Antonio Fernandes') AS v (id, name)) s
ON t.id = s.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

SELECT * FROM delta.:"table" ORDER BY id;
DESCRIBE HISTORY delta.:"table" LIMIT 1;
SELECT * FROM delta.:"table" VERSION AS OF 0 ORDER BY id;
