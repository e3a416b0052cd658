SELECT count(*) FROM messages WHERE (CAST(body AS json) ->> 'type') = 'bounce'
