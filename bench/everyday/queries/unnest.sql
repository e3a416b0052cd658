SELECT tag, count(*) AS n FROM (SELECT unnest(tags) AS tag FROM messages) t GROUP BY tag ORDER BY n DESC LIMIT 20
