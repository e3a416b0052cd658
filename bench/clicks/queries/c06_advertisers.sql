SELECT advertiser, count(*) AS n FROM clicks WHERE advertiser <> 0 GROUP BY advertiser ORDER BY n DESC
