SELECT count(*), sum(amount) FROM events e WHERE amount > 2 * (SELECT avg(amount) FROM events o WHERE o.user_id = e.user_id)
