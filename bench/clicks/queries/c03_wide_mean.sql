SELECT avg(user_id) FROM clicks
