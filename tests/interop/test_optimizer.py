"""Nested queries give PostgreSQL's answers, whichever optimizer passes run.

DELTASQL_SHAPES sets how many queries each seed generates.
"""

import os
from collections import Counter
from random import Random

import psycopg
import pytest
from peers import Server
from postgres import postgres
from query_shapes import Shapes, create_tables

QUERIES = int(os.environ.get("DELTASQL_SHAPES", 500))
PASSES = """inline_ctes fold outer_joins share_aggregates factor_ors filter_pushdown semi_joins
    column_pruning flatten_projections infer_predicates cte_filters empty_relations join_order
    whole_partitions cascade_sets early_aggregation group_by_conditions group_by_codes skip_repeats
    derived_groups filter_order limit_pushdown top_n build_sides struct_fields json_paths""".split()


def random_settings(random: Random) -> str:
    """Half of the time, every pass runs."""
    disabled = random.sample(PASSES, random.choice([0, 0, 0, 1, 4, len(PASSES)]))
    return (
        f"SET deltasql.disabled_passes = '{','.join(disabled)}'; SET deltasql.threads = {random.choice([1, 3])};"
        f" SET deltasql.batch_size = {random.choice([2, 2048])};"
    )


@pytest.mark.parametrize("seed", range(3))
def test_generated_shapes(server: Server, seed: int) -> None:
    random = Random(seed)
    faults, compared = [], 0
    with postgres() as judge, server.connect() as ours:
        for statement in create_tables(random):
            judge.execute(statement.encode())
            ours.execute(statement.encode())
        for _ in range(QUERIES):
            sql = Shapes(random).query([], random.choice([1, 2, 2, 3]))
            try:
                want = Counter(judge.execute(sql.encode()).fetchall())
            except psycopg.errors.FeatureNotSupported:
                continue  # PostgreSQL refuses a full join whose keys fold away.
            compared += 1
            settings = random_settings(random)
            try:
                ours.execute(settings.encode())
                got: object = Counter(ours.execute(sql.encode()).fetchall())
            except psycopg.Error as error:
                got = error
            if got != want:
                faults.append(f"{settings} {sql}\n  gives {got}\n  in place of {want}")
    assert not faults, f"{len(faults)} differ. The shortest:\n" + "\n".join(sorted(faults, key=len)[:5])
    assert compared > 0.9 * QUERIES
