-- The table that `make run` serves.
CREATE TABLE IF NOT EXISTS sales PARTITIONED BY (region) AS
SELECT * FROM (VALUES
    (1, DATE '2026-01-12', 'north', 'kettle', 2, 39.90),
    (2, DATE '2026-01-27', 'south', 'teapot', 1, 24.50),
    (3, DATE '2026-02-03', 'north', 'mug', 6, 7.25),
    (4, DATE '2026-02-19', 'east', 'kettle', 1, 39.90),
    (5, DATE '2026-03-08', 'south', 'mug', 12, 6.80),
    (6, DATE '2026-03-21', 'east', 'teapot', 3, 24.50)
) AS sample (id, day, region, product, quantity, price);
