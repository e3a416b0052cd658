"""Every kind of join, grouping, frame, set operation and sort, on few, many and skewed keys."""

from collections.abc import Iterator
from itertools import product

from bench.cliffs.entry import Entry

SPREADS = ["few", "many", "skewed"]

# In these, $k is the samples' key and $s is the side's.
KEYED = {
    "inner join": "SELECT int1 + weight AS x FROM $t JOIN side ON $k = $s",
    "left join": "SELECT int1 + weight AS x FROM $t LEFT JOIN side ON $k = $s",
    "right join": "SELECT int1 + weight AS x FROM $t RIGHT JOIN side ON $k = $s",
    "full join": "SELECT int1 + weight AS x FROM $t FULL JOIN side ON $k = $s",
    "join on two keys": "SELECT weight AS x FROM $t JOIN side ON $k = $s AND few = tenth",
    "join with a residue": "SELECT weight AS x FROM $t LEFT JOIN side ON $k = $s AND int2 < weight",
    "null-safe join": "SELECT weight AS x FROM $t JOIN side ON $k IS NOT DISTINCT FROM $s",
    "semi join": "SELECT int1 AS x FROM $t WHERE $k IN (SELECT $s FROM side)",
    "semi join of the side": "SELECT weight AS x FROM side WHERE EXISTS (SELECT 1 FROM $t WHERE $k = $s)",
    "anti join": "SELECT int1 AS x FROM $t WHERE NOT EXISTS (SELECT 1 FROM side WHERE $k = $s)",
    "not in": "SELECT int1 AS x FROM $t WHERE $k NOT IN (SELECT $s FROM side)",
    "mark join": "SELECT $k IN (SELECT $s FROM side) AS x FROM $t",
    "scalar subquery": "SELECT (SELECT max(int1) FROM $t WHERE $k = $s) AS x FROM side",
    "asof join": """SELECT b.id AS x FROM $t a ASOF JOIN (SELECT $k AS k, id FROM $t WHERE id % 10 = 0) b
        ON a.$k = b.k AND a.id >= b.id""",
    "group": "SELECT sum(int1) AS x FROM $t GROUP BY $k",
    "group by three": "SELECT count(*) AS x FROM $t GROUP BY $k, flag, tiny",
    "rollup": "SELECT sum(int1) AS x FROM $t GROUP BY ROLLUP ($k, flag)",
    "cube": "SELECT sum(int1) AS x FROM $t GROUP BY CUBE ($k, flag)",
    "distinct": "SELECT DISTINCT $k AS x FROM $t",
    "distinct on": "SELECT DISTINCT ON ($k) int1 AS x FROM $t ORDER BY $k, id DESC",
    "count distinct": "SELECT count(DISTINCT $k) AS x FROM $t",
    "count distinct in groups": "SELECT count(DISTINCT int2) AS x FROM $t GROUP BY $k",
    "filtered aggregate": "SELECT sum(int1) FILTER (WHERE flag) AS x FROM $t GROUP BY $k",
    "ordered aggregate": "SELECT string_agg(word, ',' ORDER BY id) AS x FROM $t GROUP BY $k",
    "within group": "SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY measure) AS x FROM $t GROUP BY $k",
    "top of each group": """SELECT int1 AS x FROM
        (SELECT int1, row_number() OVER (PARTITION BY $k ORDER BY measure, id) AS n FROM $t) r WHERE n <= 3""",
    "union": "SELECT $k AS x FROM $t UNION SELECT $s FROM side",
    "union all": "SELECT $k AS x FROM $t UNION ALL SELECT $s FROM side",
    "intersect": "SELECT $k AS x FROM $t INTERSECT SELECT $s FROM side",
    "intersect all": "SELECT $k AS x FROM $t INTERSECT ALL SELECT $s FROM side",
    "except": "SELECT $k AS x FROM $t EXCEPT SELECT $s FROM side",
    "except all": "SELECT $k AS x FROM $t EXCEPT ALL SELECT $s FROM side",
    "top": "SELECT int1 AS x FROM $t ORDER BY $k, id LIMIT 100",
    "sort": "SELECT int1 AS x FROM $t ORDER BY $k, id OFFSET 100",
}

BANDS = "(SELECT key * 1000 AS lo, key * 1000 + weight AS hi FROM side WHERE key < 1000) bands"
UNKEYED = {
    "range join": f"SELECT lo AS x FROM $t JOIN {BANDS} ON int1 >= lo AND int1 < hi",
    "left range join": f"SELECT lo AS x FROM $t LEFT JOIN {BANDS} ON int1 BETWEEN lo AND hi",
    "overlap join": f"SELECT lo AS x FROM $t JOIN {BANDS} ON int1 < hi AND int1 + int2 > lo",
    "inequality join": "SELECT weight AS x FROM $t JOIN side ON int2 < weight - 980 WHERE key < 1000",
    "inequality semi join": f"SELECT int1 AS x FROM $t WHERE EXISTS (SELECT 1 FROM {BANDS} WHERE int1 > hi + 500000)",
    "join on either key": "SELECT weight AS x FROM $t JOIN side ON few = key OR int2 = key WHERE key < 20",
    "cross join": "SELECT int1 + weight AS x FROM $t, side WHERE key < 8",
    "self join": "SELECT a.int1 + b.int2 AS x FROM $t a JOIN $t b ON a.id = b.id + 1",
    "join of duplicates": "SELECT b.int2 AS x FROM $t a JOIN $t b ON a.int1 = b.int1 AND b.few = 1",
    "lateral unnest": "SELECT n + int1 AS x FROM $t, unnest(numbers) AS u(n)",
    "unnest of structs": "SELECT r.n AS x FROM (SELECT unnest(records) AS r FROM $t) u",
    "group by a list": "SELECT count(*) AS x FROM $t GROUP BY tags",
    "group by a double": "SELECT count(*) AS x FROM $t GROUP BY measure",
    "group by a wide decimal": "SELECT count(*) AS x FROM $t GROUP BY wide",
    "sort of text": "SELECT phrase AS x FROM $t ORDER BY phrase OFFSET 100",
    "sort of doubles": "SELECT measure AS x FROM $t ORDER BY measure DESC OFFSET 100",
}

FRAMES = {
    "whole": "",
    "running": "ORDER BY id",
    "sliding": "ORDER BY id ROWS BETWEEN 20 PRECEDING AND 5 FOLLOWING",
    "remaining": "ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
    "range": "ORDER BY int1 RANGE BETWEEN 5000 PRECEDING AND CURRENT ROW",
    "groups": "ORDER BY int2 GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    "excluding": "ORDER BY id ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING EXCLUDE CURRENT ROW",
}
FRAMED = ["sum(price)", "avg(measure)", "max(int1)"]
SELDOM_FRAMED = ["count(DISTINCT tiny)", "stddev(measure)", "median(measure)", "min(word)"]


def framed(call: str, frame: str, key: str) -> Entry:
    query = f"SELECT {call} OVER (PARTITION BY {key} {FRAMES[frame]}) AS x FROM $t"
    return Entry(f"frame {frame} {call} by {key}", [query], ["nullable" if key == "many" else "flat"])


def entries() -> Iterator[Entry]:
    for (name, query), spread, suffix in product(KEYED.items(), SPREADS, ["", "_text"]):
        keyed = query.replace("$k", spread + suffix).replace("$s", "key" + suffix)
        yield Entry(f"{name} at {spread}{suffix}", [keyed], ["nullable" if spread == "skewed" else "flat"])
    for name, query in UNKEYED.items():
        yield Entry(name, [query], ["flat", "nullable"])
    for frame in FRAMES:
        yield from (framed(call, frame, key) for call, key in zip(FRAMED, SPREADS, strict=True))
    for call in SELDOM_FRAMED:
        yield from (framed(call, frame, key) for frame, key in [("whole", "few"), ("sliding", "many")])
