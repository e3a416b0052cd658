SELECT device.os AS os, count(*) AS n FROM messages GROUP BY 1
