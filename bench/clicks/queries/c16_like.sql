SELECT count(*) FROM clicks WHERE referrer LIKE '%portal%'
