SELECT * FROM clicks WHERE referrer LIKE '%portal%' ORDER BY load_ms DESC, view_id LIMIT 10
