-- One statement a line. PostgreSQL and deltasql must give each the same rows, warnings or error.
CREATE ROLE analyst
CREATE ROLE etl
CREATE ROLE ana IN ROLE analyst
CREATE ROLE bob NOINHERIT
CREATE ROLE "Odd ""one"
CREATE ROLE analyst
CREATE ROLE public
CREATE ROLE pg_mine
CREATE ROLE twice INHERIT NOINHERIT
GRANT analyst TO bob
GRANT ana TO analyst
GRANT ana TO ana
GRANT absent TO ana
GRANT analyst TO PUBLIC
REVOKE etl FROM ana
SELECT rolname, rolinherit, rolcanlogin, rolsuper FROM pg_roles WHERE rolname !~ '^(pg_|deltasql)' ORDER BY 1
SELECT roleid::regrole::text, member::regrole::text, admin_option FROM pg_auth_members WHERE roleid::regrole::text !~ '^pg_' ORDER BY 1, 2
SELECT pg_has_role('ana', 'analyst', 'USAGE'), pg_has_role('bob', 'analyst', 'USAGE'), pg_has_role('bob', 'analyst', 'MEMBER'), pg_has_role('etl', 'analyst', 'MEMBER')
SELECT pg_has_role('ana', 'analyst', 'SELECT')

-- Owners and lists
CREATE SCHEMA gold AUTHORIZATION etl
CREATE SCHEMA AUTHORIZATION ana
SELECT nspname, nspowner::regrole::text, nspacl::text FROM pg_namespace WHERE nspname IN ('gold', 'ana', 'public') ORDER BY 1
SET SESSION AUTHORIZATION etl
SELECT current_user::text, session_user::text, current_setting('is_superuser')
CREATE TABLE gold.t (id int PRIMARY KEY, name text, pay int CHECK (pay > 0))
INSERT INTO gold.t VALUES (1, 'a', 10), (2, 'b', 20)
CREATE VIEW gold.v AS SELECT id, pay FROM gold.t
CREATE TABLE public.t (n int)
CREATE SCHEMA other
CREATE ROLE other
SELECT relacl::text FROM pg_class WHERE oid = 'gold.t'::regclass
GRANT SELECT, INSERT ON gold.t TO analyst, "Odd ""one"
GRANT UPDATE ON gold.t TO bob WITH GRANT OPTION
GRANT TRIGGER ON TABLE gold.t TO PUBLIC
SELECT relacl::text FROM pg_class WHERE oid = 'gold.t'::regclass
SELECT grantor::regrole::text, grantee::regrole::text, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE oid = 'gold.t'::regclass ORDER BY 2, 3
SELECT grantor, grantee, privilege_type, is_grantable, with_hierarchy FROM information_schema.table_privileges WHERE table_schema = 'gold' ORDER BY table_name, 2, 3
SELECT grantee, privilege_type FROM information_schema.role_table_grants WHERE grantor = current_role AND grantee != current_role AND table_name = 't' ORDER BY 1, 2
SELECT acldefault('r', 'etl'::regrole)::text, acldefault('n', 'etl'::regrole)::text, acldefault('f', 'etl'::regrole)::text, acldefault('s', 'etl'::regrole)::text, acldefault('T', 'etl'::regrole)::text, acldefault('d', 'etl'::regrole)::text, acldefault('c', 'etl'::regrole)::text
GRANT SELECT ON gold.t TO PUBLIC WITH GRANT OPTION
GRANT EXECUTE ON gold.t TO ana
GRANT USAGE ON gold.t TO ana
GRANT SELECT ON SCHEMA gold TO ana
GRANT PEEK ON gold.t TO ana
GRANT DELETE (id) ON gold.t TO ana
GRANT SELECT (absent) ON gold.t TO ana
GRANT SELECT ON gold.absent TO ana
GRANT SELECT ON gold.t TO absent
GRANT USAGE ON SCHEMA absent TO ana
GRANT SELECT ON gold.t TO ana GRANTED BY bob
ALTER TABLE gold.t OWNER TO ana

-- Enforcement
SET SESSION AUTHORIZATION ana
SELECT * FROM gold.t
RESET SESSION AUTHORIZATION
GRANT USAGE ON SCHEMA gold TO analyst, bob
SET SESSION AUTHORIZATION ana
SELECT * FROM gold.t ORDER BY id
SELECT * FROM gold.v
INSERT INTO gold.t VALUES (3, 'c', 30)
UPDATE gold.t SET pay = 1
DELETE FROM gold.t
TRUNCATE gold.t
DROP TABLE gold.t
ALTER TABLE gold.t ADD x int
COMMENT ON TABLE gold.t IS 'x'
CREATE TABLE gold.u (n int)
DROP SCHEMA gold
CREATE TABLE mine (n int)
SELECT table_schema FROM information_schema.tables WHERE table_name = 'mine'
GRANT SELECT ON gold.t TO bob
REVOKE SELECT ON gold.t FROM analyst
GRANT SELECT ON gold.v TO bob
SELECT role_name FROM information_schema.enabled_roles ORDER BY 1
SELECT grantee, role_name, is_grantable FROM information_schema.applicable_roles
SET ROLE etl
SET ROLE absent
SET ROLE analyst
SELECT current_user::text, session_user::text, current_setting('role')
SET SESSION AUTHORIZATION bob
SELECT current_user::text, current_setting('role')
SELECT * FROM gold.t
UPDATE gold.t SET pay = 5
UPDATE gold.t SET pay = pay + 1
UPDATE gold.t SET pay = 5 WHERE id = 1
BEGIN
SET LOCAL ROLE analyst
SELECT count(*) FROM gold.t
COMMIT
SELECT current_user::text

-- Grant options
GRANT UPDATE, DELETE ON gold.t TO ana WITH GRANT OPTION
SET SESSION AUTHORIZATION ana
GRANT ALL ON gold.t TO "Odd ""one"
RESET SESSION AUTHORIZATION
SELECT relacl::text FROM pg_class WHERE oid = 'gold.t'::regclass
SELECT has_table_privilege('ana', 'gold.t', 'UPDATE WITH GRANT OPTION'), has_table_privilege('ana', 'gold.t', 'SELECT WITH GRANT OPTION'), has_table_privilege('etl', 'gold.t', 'SELECT WITH GRANT OPTION'), has_table_privilege('public', 'gold.t', 'TRIGGER'), has_table_privilege('bob', 'gold.t', 'select, delete')
REVOKE UPDATE ON gold.t FROM bob
REVOKE GRANT OPTION FOR UPDATE ON gold.t FROM bob CASCADE
SELECT relacl::text FROM pg_class WHERE oid = 'gold.t'::regclass
REVOKE ALL ON ALL TABLES IN SCHEMA gold FROM PUBLIC, bob, analyst, "Odd ""one"
SELECT relname, relacl::text FROM pg_class WHERE relnamespace = 'gold'::regnamespace AND relkind = 'r' ORDER BY 1

-- Columns and views
GRANT SELECT (id, name), UPDATE (name), INSERT (id) ON gold.t TO analyst
GRANT SELECT (pay) ON gold.v TO analyst
SELECT attname, attacl::text FROM pg_attribute WHERE attrelid = 'gold.t'::regclass AND attnum > 0 ORDER BY attnum
SELECT has_column_privilege('ana', 'gold.t', 'name', 'UPDATE'), has_column_privilege('ana', 'gold.t', 3::int2, 'SELECT'), has_any_column_privilege('ana', 'gold.t', 'SELECT'), has_table_privilege('ana', 'gold.t', 'SELECT')
SET ROLE ana
SELECT grantee, table_name, column_name, privilege_type FROM information_schema.column_privileges WHERE table_schema = 'gold' ORDER BY 2, 3, 4
SELECT count(*), max(name) FROM gold.t
SELECT * FROM gold.t
SELECT sum(pay) FROM gold.v
SELECT id FROM gold.v
INSERT INTO gold.t VALUES (7)
INSERT INTO gold.t (id, name) VALUES (8, 'x')
INSERT INTO gold.t (id) VALUES (7) ON CONFLICT (id) DO UPDATE SET name = 'seven' RETURNING name
INSERT INTO gold.t (id) VALUES (7) ON CONFLICT (id) DO UPDATE SET name = excluded.pay
UPDATE gold.t SET name = name || '!' WHERE id = 1 RETURNING name
SELECT id FROM gold.t WHERE id = 1 FOR UPDATE
RESET ROLE
REVOKE SELECT ON gold.t FROM analyst
SELECT attname, attacl::text FROM pg_attribute WHERE attrelid = 'gold.t'::regclass AND attnum > 0 ORDER BY attnum
REVOKE SELECT ON gold.t FROM etl
SELECT sum(pay) FROM gold.v
GRANT SELECT ON gold.t TO etl

-- Default privileges
ALTER DEFAULT PRIVILEGES FOR ROLE etl IN SCHEMA gold GRANT SELECT ON TABLES TO analyst
ALTER DEFAULT PRIVILEGES FOR ROLE etl REVOKE TRUNCATE ON TABLES FROM etl
ALTER DEFAULT PRIVILEGES FOR ROLE etl REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC
ALTER DEFAULT PRIVILEGES FOR ROLE etl IN SCHEMA gold GRANT USAGE ON SCHEMAS TO analyst
ALTER DEFAULT PRIVILEGES FOR ROLE etl GRANT SELECT (id) ON TABLES TO analyst
SELECT defaclrole::regrole::text, defaclnamespace::regnamespace::text, defaclobjtype::text, defaclacl::text FROM pg_default_acl ORDER BY 2, 3
SET ROLE etl
CREATE TABLE gold.later (n int)
TRUNCATE gold.later
ALTER DEFAULT PRIVILEGES FOR ROLE ana GRANT SELECT ON TABLES TO etl
ALTER DEFAULT PRIVILEGES GRANT TRUNCATE ON TABLES TO etl
RESET ROLE
SELECT item::text FROM pg_class, unnest(relacl) item WHERE relname = 'later' ORDER BY 1
SELECT count(*) FROM pg_default_acl

-- Sequences, types, functions and partitions
SET ROLE etl
CREATE SEQUENCE gold.n
CREATE DOMAIN gold.d AS int
CREATE FUNCTION gold.f(n int) RETURNS int LANGUAGE sql RETURN n + 1
CREATE FUNCTION gold.peek() RETURNS bigint LANGUAGE sql AS 'SELECT sum(pay) FROM gold.t'
CREATE TABLE gold.whole (n int) PARTITION BY LIST (n)
CREATE TABLE gold.part PARTITION OF gold.whole FOR VALUES IN (1)
CREATE TABLE gold.rest PARTITION OF gold.whole DEFAULT
INSERT INTO gold.whole VALUES (1), (2)
REVOKE ALL ON gold.whole, gold.rest FROM analyst
GRANT USAGE ON SEQUENCE gold.n TO analyst
GRANT EXECUTE ON FUNCTION gold.peek TO analyst
REVOKE USAGE ON DOMAIN gold.d FROM PUBLIC
SELECT proname, proacl::text FROM pg_proc WHERE pronamespace = 'gold'::regnamespace ORDER BY 1
SELECT typacl::text FROM pg_type WHERE typname = 'd'
SELECT relacl::text FROM pg_class WHERE oid = 'gold.n'::regclass
SELECT grantee, object_name, object_type, privilege_type FROM information_schema.usage_privileges WHERE object_schema = 'gold' ORDER BY 1, 2
SELECT grantee, routine_name, privilege_type FROM information_schema.routine_privileges WHERE routine_schema = 'gold' ORDER BY 1, 2
SET ROLE ana
SELECT has_sequence_privilege('gold.n', 'USAGE'), has_sequence_privilege('gold.n', 'UPDATE'), has_function_privilege('gold.f(int)', 'EXECUTE'), has_type_privilege('gold.d', 'USAGE')
SELECT nextval('gold.n'), currval('gold.n')
SELECT setval('gold.n', 5)
SELECT gold.f(1)
SELECT gold.peek()
CREATE TABLE typed (d gold.d)
SELECT n FROM gold.part
SELECT n FROM gold.rest
SELECT n FROM gold.whole
INSERT INTO gold.part VALUES (1)
RESET ROLE
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA gold TO ana
ALTER FUNCTION gold.f(integer) OWNER TO bob
SELECT proname, proacl::text FROM pg_proc WHERE pronamespace = 'gold'::regnamespace ORDER BY 1

-- Renaming, handing over and dropping
BEGIN
GRANT DELETE ON gold.later TO bob
ROLLBACK
ALTER ROLE analyst RENAME TO reader
ALTER ROLE etl RENAME TO reader
ALTER ROLE etl RENAME TO loader
SELECT item::text FROM pg_class, unnest(relacl) item WHERE relname = 'later' ORDER BY 1
SELECT defaclrole::regrole::text, defaclacl::text FROM pg_default_acl ORDER BY 2
SELECT pg_has_role('ana', 'reader', 'USAGE')
COMMENT ON ROLE reader IS 'reads'
SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = 'reader'
DROP ROLE reader
DROP ROLE loader
REASSIGN OWNED BY loader TO bob
SELECT tablename, tableowner FROM pg_tables WHERE schemaname = 'gold' ORDER BY 1
SELECT item::text FROM pg_class, unnest(relacl) item WHERE relname = 'later' ORDER BY 1
DROP ROLE loader
DROP OWNED BY loader
DROP OWNED BY reader
DROP ROLE loader, reader
DROP ROLE IF EXISTS loader
DROP ROLE loader
DROP ROLE tester
SELECT nspacl::text FROM pg_namespace WHERE nspname = 'gold'
DROP OWNED BY bob
SELECT count(*) FROM pg_namespace WHERE nspname = 'gold'
REVOKE USAGE ON SCHEMA public FROM PUBLIC
SELECT nspacl::text, has_schema_privilege('ana', 'public', 'USAGE') FROM pg_namespace WHERE nspname = 'public'
