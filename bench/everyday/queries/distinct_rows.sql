SELECT count(*) FROM (SELECT DISTINCT user_id, kind, currency FROM events) d
