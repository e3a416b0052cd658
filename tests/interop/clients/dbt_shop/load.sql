-- What the shop's own database delivers on day :day. Customers leave with their orders, and old orders move on.
CREATE SCHEMA IF NOT EXISTS raw;
CREATE TABLE IF NOT EXISTS raw.customers (id int, name text, country varchar(2), updated_at timestamp);
CREATE TABLE IF NOT EXISTS raw.orders (
    id bigint, customer_id int, status text, amount numeric(10, 2), tags text[],
    placed_at timestamp, shipped_at timestamp, updated_at timestamp
);
CREATE TABLE IF NOT EXISTS raw.visits (id int, seen_at timestamptz, details jsonb);
SELECT timestamp '2024-03-01' + (:day - 1) * interval '1 day' AS today \gset

DELETE FROM raw.customers WHERE id = 9 + :day;
DELETE FROM raw.orders WHERE customer_id = 9 + :day;
UPDATE raw.customers SET country = 'NO', updated_at = :'today' WHERE id % 5 = :day;
UPDATE raw.orders SET status = 'returned', amount = amount / 2, updated_at = :'today' WHERE status = 'shipped' AND id % 4 = 0;
UPDATE raw.orders SET status = 'shipped', shipped_at = timestamp :'today' + id * interval '7 seconds', updated_at = :'today'
WHERE status = 'placed' AND id % 3 <> 0;

INSERT INTO raw.customers
SELECT :day * 10 + n, 'Customer ' || :day || '-' || n, (ARRAY['DE', 'FR', 'IE', 'XX'])[n % 4 + 1], :'today'
FROM generate_series(1, 9) n;
INSERT INTO raw.orders
SELECT :day * 1000 + n, :day * 10 + n % 9 + 1, 'placed', n * 37 % 500 + 0.99, ARRAY['day' || :day, NULL],
    timestamp :'today' + n * interval '5 minutes', NULL, :'today'
FROM generate_series(1, 200) n;
INSERT INTO raw.visits
SELECT :day * 1000 + n, timestamptz :'today' + n * interval '20 minutes', jsonb_build_object('page', '/item/' || n % 7)
FROM generate_series(1, 50) n;
