SELECT currency, id, amount
FROM (SELECT currency, id, amount, rank() OVER (PARTITION BY currency ORDER BY amount DESC) AS place FROM events) ranked
WHERE place <= 3
