-- Expressions that schemas often hold. test_pg_dump.py moves them to deltasql and back.

CREATE TABLE defaults (
    d1 timestamptz DEFAULT CURRENT_TIMESTAMP,
    d2 timestamp DEFAULT now(),
    d3 timestamp DEFAULT CURRENT_TIMESTAMP,
    d4 timestamp DEFAULT LOCALTIMESTAMP,
    d5 timestamptz(0) DEFAULT CURRENT_TIMESTAMP(0),
    d6 timestamp(6) DEFAULT CURRENT_TIMESTAMP(6),
    d7 timestamptz DEFAULT clock_timestamp(),
    d8 timestamp DEFAULT timezone('utc', now()),
    d9 timestamp DEFAULT (now() AT TIME ZONE 'utc'),
    d10 timestamptz DEFAULT timezone('utc', now()),
    d11 timestamptz DEFAULT now() + interval '7 days',
    d12 timestamptz DEFAULT now() + interval '1 mon 1 hour',
    d13 timestamptz DEFAULT 'infinity',
    d14 timestamptz DEFAULT date_trunc('day', now()),
    d15 bigint DEFAULT extract(epoch from now()),
    d16 date DEFAULT current_date + 14,
    d17 date DEFAULT now(),
    d18 time DEFAULT localtime,
    d19 time DEFAULT '08:00',
    d20 text DEFAULT current_user,
    d21 text DEFAULT md5(random()::text),
    d22 text DEFAULT gen_random_uuid()::text,
    d23 text DEFAULT '',
    d24 text DEFAULT E'a\\b''c',
    d25 text DEFAULT to_char(now(), 'YYYY'),
    d26 text DEFAULT current_setting('application_name'),
    d27 uuid DEFAULT gen_random_uuid(),
    d28 char(2) DEFAULT 'NL',
    d30 int DEFAULT -1,
    d31 smallint DEFAULT 0,
    d32 numeric DEFAULT 0.00,
    d33 float8 DEFAULT random(),
    d34 real DEFAULT 0.1,
    d35 bytea DEFAULT '\x00',
    d36 jsonb DEFAULT '{"a": 1}',
    d37 jsonb DEFAULT jsonb_build_object(),
    d38 json DEFAULT '[]',
    d39 text[] DEFAULT '{}',
    d40 varchar(10)[] DEFAULT '{}',
    d41 text[] DEFAULT ARRAY[]::text[],
    d42 int[] DEFAULT ARRAY[1,2]
);

CREATE TABLE t1 (d text CHECK (d ~ '^[a-z]+$'));
CREATE TABLE t2 (d text CHECK (d !~ '\s'));
CREATE TABLE t3 (d text CHECK (d LIKE '%@%'));
CREATE TABLE t4 (d text CHECK (d NOT ILIKE 'x%'));
CREATE TABLE t5 (d text CHECK (d SIMILAR TO '(a|b)%'));
CREATE TABLE t6 (d text CHECK (length(trim(d)) > 0));
CREATE TABLE t7 (d text CHECK (char_length(d) BETWEEN 1 AND 9));
CREATE TABLE t8 (d text CHECK (position('@' in d) > 1));
CREATE TABLE t9 (d text CHECK (substring(d from 1 for 1) = upper(left(d, 1))));
CREATE TABLE t10 (d text CHECK (d = lower(d)));
CREATE TABLE t11 (d varchar(10) CHECK (d IN ('a', 'b')));
CREATE TABLE t12 (d text CHECK (d NOT IN ('a', 'b')));
CREATE TABLE t13 (d char(1) CHECK (d IN ('a', 'b')));
CREATE TABLE t14 (d int CHECK (d IN (1, 2) OR d % 2 = 0));
CREATE TABLE t15 (d int, e int CHECK (d IS DISTINCT FROM e));
CREATE TABLE t16 (d int, e int CHECK ((d IS NULL) <> (e IS NULL)));
CREATE TABLE t17 (d int, e int CHECK (coalesce(d, 0) + nullif(e, 0) > greatest(d, e) / 2));
CREATE TABLE t18 (d bool, e int CHECK (CASE WHEN d THEN e > 0 ELSE true END AND d IS NOT FALSE));
CREATE TABLE t19 (d real CHECK (d BETWEEN 0 AND 1000));
CREATE TABLE t20 (d numeric CHECK (d > 0 AND round(d, 2) = d));
CREATE TABLE t21 (d date CHECK (d > '1900-01-01' AND d <= current_date));
CREATE TABLE t22 (d date CHECK (extract(year from d) > 1900));
CREATE TABLE t23 (d timestamptz, e timestamptz CHECK (e > d + interval '1 hour'));
CREATE TABLE t24 (d int[] CHECK (cardinality(d) > 0));
CREATE TABLE t25 (d int, CONSTRAINT "Mixed Case" CHECK (d > 0));
CREATE TABLE t26 (d int, e numeric(10,2), g numeric(14,2) GENERATED ALWAYS AS (d * e) STORED);
CREATE TABLE t27 (d numeric(10,2), g numeric(10,2) GENERATED ALWAYS AS (d * 1.21) STORED);
CREATE TABLE t28 (d text, e text, g text GENERATED ALWAYS AS (d || ' ' || e) STORED);
CREATE TABLE t29 (d date, g int GENERATED ALWAYS AS (extract(year from d)) STORED);

CREATE TABLE indexed (d text, j jsonb, a int[]);
CREATE INDEX ON indexed (d text_pattern_ops, (j ->> 'a') DESC NULLS LAST, (a[1]), position('@' IN d));
CREATE INDEX ON indexed USING gin (j jsonb_path_ops);
CREATE UNIQUE INDEX ON indexed (lower(d)) INCLUDE (j) WHERE d IS NOT NULL AND d LIKE 'a%';
