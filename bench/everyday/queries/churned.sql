SELECT count(*) FROM (
    SELECT user_id, currency FROM events WHERE ts < TIMESTAMP '2024-07-01'
    EXCEPT SELECT user_id, currency FROM events WHERE ts >= TIMESTAMP '2024-07-01'
) gone
