SELECT search, viewed FROM clicks WHERE search <> '' ORDER BY viewed, search LIMIT 10
