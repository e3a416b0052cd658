SELECT count(*), max(viewed) FROM clicks WHERE user_id = (SELECT min(user_id) FROM clicks WHERE day = DATE '2024-07-09')
