"""The finder of cliffs: times every function and every shape of query on its own, against DuckDB."""
