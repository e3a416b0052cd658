-- Queries of our own that need what BI tools need. PostgreSQL must give the same columns and rows.
-- A blank line separates them. Those marked "shape" are compared by their columns alone.

-- Metabase: tables that the user may read
SELECT t.schemaname AS schema, t.name AS table, d.description,
       has_any_column_privilege(current_user, format('%I.%I', t.schemaname, t.name), 'SELECT') AS select,
       has_table_privilege(current_user, format('%I.%I', t.schemaname, t.name), 'UPDATE') AS update,
       has_schema_privilege(current_user, t.schemaname, 'USAGE') AS usage
FROM (SELECT schemaname, tablename AS name FROM pg_catalog.pg_tables
      UNION SELECT schemaname, viewname FROM pg_catalog.pg_views
      UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews) t
LEFT JOIN pg_description d ON d.objoid = format('%I.%I', t.schemaname, t.name)::regclass AND d.objsubid = 0
WHERE t.schemaname !~ '^pg_' AND t.schemaname <> 'information_schema' ORDER BY 1, 2

-- Metabase: fields and keys
SELECT c.column_name, c.udt_name, c.data_type, c.ordinal_position - 1 AS position, c.is_nullable, c.is_identity, c.is_generated,
       c.numeric_precision, c.numeric_scale, c.character_maximum_length, c.datetime_precision, k.column_name IS NOT NULL AS "pk?",
       col_description(CAST(CAST(format('%I.%I', CAST(c.table_schema AS text), CAST(c.table_name AS text)) AS regclass) AS oid), c.ordinal_position) AS comment
FROM information_schema.columns c
LEFT JOIN (SELECT u.table_name, u.column_name FROM information_schema.table_constraints t
           JOIN information_schema.key_column_usage u USING (constraint_schema, constraint_name)
           WHERE t.constraint_type = 'PRIMARY KEY') k ON (k.table_name, k.column_name) = (c.table_name, c.column_name)
WHERE c.table_catalog = current_catalog AND c.table_schema IN ('public', 'Odd Schema') ORDER BY c.table_name, position

-- Metabase: enums, estimates and samples
SELECT (SELECT count(*) FROM pg_type t JOIN pg_enum e ON e.enumtypid = t.oid) AS enums,
       (SELECT count(relname) FROM pg_stat_user_tables) AS tables, (SELECT count(*) FROM orders TABLESAMPLE SYSTEM (100)) AS sampled

-- DBeaver (shape): whole rows
SELECT c.oid, c.relname, c.relkind, c.relpages, d.description, pg_catalog.pg_get_expr(c.relpartbound, c.oid) AS bound,
       pg_catalog.pg_get_partkeydef(c.oid) AS key, pg_total_relation_size(c.oid), pg_relation_size(c.oid), pg_stat_get_numscans(c.oid)
FROM pg_catalog.pg_class c
LEFT OUTER JOIN pg_catalog.pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND d.classoid = 'pg_class'::regclass
WHERE c.relnamespace = 2200 AND c.relkind NOT IN ('i', 'I', 'c')

-- DBeaver: types
SELECT t.oid, t.typname, t.typlen, t.typbyval, t.typtype, t.typcategory, t.typelem, t.typarray, t.typinput, t.typreceive, c.relkind,
       format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base
FROM pg_catalog.pg_type t LEFT JOIN pg_catalog.pg_type et ON et.oid = t.typelem LEFT JOIN pg_catalog.pg_class c ON c.oid = t.typrelid
WHERE t.typname IN ('bool', 'int8', '_int4', 'numeric', 'name', 'timestamptz', 'uuid', '_text') ORDER BY t.oid

-- DBeaver (shape): the connection
SELECT current_schema(), session_user, version(), (SELECT string_agg(word, ',') FROM pg_catalog.pg_get_keywords()),
       n.oid, n.nspname, n.nspowner, db.datname, db.datallowconn
FROM pg_catalog.pg_namespace n, pg_catalog.pg_database db WHERE db.datname = current_database()

-- Grafana: the table picker
SELECT CASE WHEN quote_ident(table_schema) IN (
         SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
         FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                              array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS i,
              string_to_array(current_setting('search_path'), ',') s)
       THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('information_schema', 'pg_catalog') ORDER BY table_name

-- Grafana: columns and extensions
SELECT quote_ident(column_name) AS "column", data_type, (SELECT extversion FROM pg_extension WHERE extname = 'timescaledb')
FROM information_schema.columns
WHERE CASE WHEN array_length(parse_ident('public.orders'), 1) = 2
      THEN quote_ident(table_schema) = (parse_ident('public.orders'))[1] AND quote_ident(table_name) = (parse_ident('public.orders'))[2] END
ORDER BY ordinal_position

-- Superset (shape): stopping a query
SELECT pg_backend_pid(), pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = '-1'

-- Tableau: a generated query
SELECT CAST(TRUNC(EXTRACT(YEAR FROM "orders"."placed")) AS INTEGER) AS "yr:placed:ok", SUM("orders"."price") AS "sum:price:ok",
       current_setting('lc_collate') <> '' AS collated
FROM "public"."orders" "orders" GROUP BY 1 HAVING (COUNT(1) > 0) ORDER BY 1

-- Power BI: types by name, through their receive functions
SELECT ns.nspname, t.typname, t.oid, t.typnotnull, CASE WHEN p.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS kind,
       CASE WHEN p.proname = 'array_recv' THEN t.typelem WHEN t.typtype = 'r' THEN r.rngsubtype ELSE 0 END AS element
FROM pg_type t JOIN pg_namespace ns ON ns.oid = t.typnamespace JOIN pg_proc p ON p.oid = t.typreceive
LEFT JOIN pg_class cls ON cls.oid = t.typrelid LEFT JOIN pg_range r ON r.rngtypid = t.oid
WHERE t.typname IN ('unknown', 'void', 'record', 'int4', '_int4', 'varchar', '_numeric', 'jsonb') ORDER BY t.oid

-- Power BI: the navigator
SELECT table_schema, table_name, table_type, (SELECT character_set_name FROM information_schema.character_sets),
       (SELECT count(*) FROM information_schema.referential_constraints) AS links
FROM information_schema.tables WHERE table_schema NOT IN ('information_schema', 'pg_catalog') ORDER BY table_name

-- dbt: what depends on what
SELECT DISTINCT dependent.relname AS dependent, referenced.relname AS referenced
FROM pg_rewrite r JOIN pg_depend d ON d.objid = r.oid JOIN pg_class dependent ON dependent.oid = r.ev_class
JOIN pg_class referenced ON referenced.oid = d.refobjid JOIN pg_namespace n ON n.oid = dependent.relnamespace
WHERE n.nspname ILIKE 'PUBLIC' AND dependent.oid <> referenced.oid

-- DuckDB: columns in one query
SELECT relname, attname, typname, atttypmod, attndims::int, attnum, attnotnull, format_type(atttypid, atttypmod)
FROM pg_class JOIN pg_namespace ON relnamespace = pg_namespace.oid JOIN pg_attribute ON pg_class.oid = attrelid
JOIN pg_type ON atttypid = pg_type.oid WHERE attnum > 0 AND relkind = 'r' AND nspname = 'public' ORDER BY 1, attnum
