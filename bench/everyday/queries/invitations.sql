WITH RECURSIVE tree AS (
    SELECT user_id, 0 AS depth FROM users WHERE invited_by IS NULL
    UNION ALL SELECT u.user_id, t.depth + 1 FROM users u JOIN tree t ON u.invited_by = t.user_id
)
SELECT depth, count(*) AS n FROM tree GROUP BY depth
