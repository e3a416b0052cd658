SELECT search FROM clicks WHERE search <> '' ORDER BY search LIMIT 10
