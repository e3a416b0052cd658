-- Upsert into a table named by its path, then look back.
-- :"table" is a folder or an s3a:// URI.

CREATE OR REPLACE TABLE delta.:"table" AS
SELECT * FROM (VALUES (1, 'Alice'), (2, 'Bob')) AS people (id, name);

MERGE INTO delta.:"table" t
USING (VALUES (11, 'Ana Clara'), (2, 'Bob Antonio Fernandes')) AS s (id, name)
ON t.id = s.id
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

SELECT * FROM delta.:"table" ORDER BY id;

SELECT operation,
       operationMetrics['numTargetRowsUpdated'] AS updated,
       operationMetrics['numTargetRowsInserted'] AS inserted
FROM (DESCRIBE HISTORY delta.:"table" LIMIT 1) h;

SELECT * FROM delta.:"table" VERSION AS OF 0 ORDER BY id;
