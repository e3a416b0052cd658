SELECT currency, kind, median(amount) AS middle FROM events GROUP BY currency, kind
