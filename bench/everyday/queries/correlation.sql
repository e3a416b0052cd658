SELECT currency, corr(amount, quantity) AS r, stddev(amount) AS spread, regr_slope(amount, latency) AS slope
FROM events GROUP BY currency
