-- Read a CSV file, write it to a folder, and read the folder back.
-- :'csv' is examples/cities.csv. :'folder' is a folder or an s3a:// URI, with a final slash.

CREATE OR REPLACE TEMP VIEW cities AS SELECT * FROM read_csv(:'csv');
DESCRIBE cities;

COPY (SELECT * FROM cities WHERE kıyıda) TO :'folder' (FORMAT csv, HEADER, OVERWRITE);
COPY (SELECT * FROM cities) TO :'folder' (FORMAT csv, HEADER, OVERWRITE);

SELECT * FROM read_csv(:'folder', header => true) ORDER BY plaka;
