SELECT regexp_replace(path, '[0-9]+', 'N', 'g') AS route, count(*) AS n FROM events GROUP BY 1
