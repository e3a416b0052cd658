SELECT count(*) FROM clicks WHERE advertiser <> 0
