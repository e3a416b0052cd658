CREATE OR REPLACE TEMP VIEW cities USING csv OPTIONS (path :'csv', header true, escape '"', inferSchema true);
DESCRIBE cities;

INSERT OVERWRITE DIRECTORY :'folder' USING csv OPTIONS (header true, escape '"') SELECT * FROM cities WHERE `kıyıda`;
INSERT OVERWRITE DIRECTORY :'folder' USING csv OPTIONS (header true, escape '"') SELECT * FROM cities;

CREATE OR REPLACE TEMP VIEW copied USING csv OPTIONS (path :'folder', header true, escape '"', inferSchema true);
SELECT * FROM copied ORDER BY plaka;
