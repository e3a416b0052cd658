-- What release 0.1.0 ran to make the warehouse beside this file.
CREATE SCHEMA gold COMMENT 'Reports';
CREATE TABLE kinds (
  id bigint GENERATED ALWAYS AS IDENTITY, price numeric, cents numeric(9,2), name varchar(5) DEFAULT 'none', code char(3),
  at timestamptz, local timestamp, clock time, key uuid, body jsonb, raw json, tags text[], home struct<city: text, zip: int>,
  day date GENERATED ALWAYS AS (CAST(local AS date)), CHECK (cents >= 0 AND length(name) > 0)
) COMMENT 'One of each';
INSERT INTO kinds (price, cents, code, at, local, clock, key, body, raw, tags, home) VALUES (1.25, 3.5, 'x', '2024-05-01 09:00:00.123456Z',
  '2024-05-02 10:00', '23:59:59.5', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": 1.0, "a": [2]}', '{"b":1, "a":2}', '{p,q}', named_struct('city', 'Oslo', 'zip', 150));
CREATE TABLE gold.daily PARTITIONED BY (region) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true', 'delta.checkpointInterval' = '2')
  AS SELECT i AS n, (ARRAY['a b', 'c/d'])[i % 2 + 1] AS region, i * 0.5 AS half FROM generate_series(1, 6) g(i);
DELETE FROM gold.daily WHERE n = 2;
UPDATE gold.daily SET n = 30 WHERE n = 3;
CREATE TABLE "odd name" (a int) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO "odd name" VALUES (7);
ALTER TABLE "odd name" RENAME COLUMN a TO "b c";
ALTER TABLE "odd name" RENAME TO renamed;
CREATE TABLE moved AS SELECT 8 AS n;
ALTER TABLE moved SET SCHEMA gold;
CREATE TABLE outside LOCATION 'warehouse/elsewhere' AS SELECT 9 AS n;
CREATE TABLE delta.`warehouse/found` AS SELECT 10 AS n;
CREATE VIEW totals (region, total) AS SELECT region, sum(n) FROM gold.daily GROUP BY region;
CREATE VIEW everything AS SELECT id, price, cents, name, code, clock, body, home, cents * 1.5 AS more, sqrt(cents + 0.5) AS root FROM kinds;
COMMENT ON VIEW totals IS 'By region';
CREATE TABLE gone AS SELECT 1 AS n;
DROP TABLE gone;
CREATE VIEW v AS SELECT 1 AS n;
CREATE OR REPLACE VIEW v AS SELECT 2 AS n;
CREATE OR REPLACE VIEW v AS SELECT 3 AS n;
CREATE OR REPLACE VIEW v AS SELECT 4 AS n;
CREATE OR REPLACE VIEW v AS SELECT 5 AS n;
CREATE OR REPLACE VIEW v AS SELECT 6 AS n;
CREATE OR REPLACE VIEW v AS SELECT 7 AS n;
