SELECT sum(advertiser), count(*), avg(width) FROM clicks
