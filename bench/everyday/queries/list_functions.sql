SELECT array_length(scores, 1) AS size, count(*) AS n, sum(scores[1]) AS firsts
FROM messages WHERE array_contains(tags, 'tag0') GROUP BY 1
