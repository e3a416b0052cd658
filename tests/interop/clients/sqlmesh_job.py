"""Plans a SQLMesh project, changes it in a development environment, and promotes that. The state is in the database."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

from sqlmesh import Context
from sqlmesh.core.config import Config, GatewayConfig, ModelDefaultsConfig
from sqlmesh.core.config.connection import PostgresConnectionConfig

MODELS = {
    "prices": """
        MODEL (name shop.prices, kind SEED (path '../prices.csv'), columns (item int, price numeric(8, 2)));""",
    "sales": """
        MODEL (name shop.sales, kind INCREMENTAL_BY_TIME_RANGE (time_column day), audits (not_null(columns := id)));
        SELECT n::int AS id, (date '2024-03-01' + n % 5)::date AS day, (n % 3)::int AS item, (n % 4 + 1)::int AS count
        FROM generate_series(1, 100) AS s(n)
        WHERE date '2024-03-01' + n % 5 BETWEEN @start_date AND @end_date""",
    "last_sales": """
        MODEL (name shop.last_sales, kind INCREMENTAL_BY_UNIQUE_KEY (unique_key item));
        SELECT item, max(day)::date AS day FROM shop.sales WHERE day BETWEEN @start_date AND @end_date GROUP BY item""",
    "item_history": """
        MODEL (name shop.item_history, kind SCD_TYPE_2_BY_TIME (unique_key item));
        SELECT item, day::timestamp AS updated_at FROM shop.last_sales""",
    "revenue": """
        MODEL (name shop.revenue, kind FULL, description 'Before tax', grain day);
        SELECT day, sum(count * price)::numeric(12, 2) AS revenue
        FROM shop.sales JOIN shop.prices USING (item) GROUP BY day""",
    "total": """
        MODEL (name shop.total, kind VIEW);
        SELECT sum(revenue) AS revenue FROM shop.revenue""",
}

address = urlsplit(sys.argv[1])
connection = PostgresConnectionConfig(
    host=address.hostname, port=address.port, user=address.username, password="", database=address.path[1:]
)
config = Config(
    gateways=GatewayConfig(connection=connection),
    model_defaults=ModelDefaultsConfig(dialect="postgres", start="2024-03-01"),
    disable_anonymized_analytics=True,
)


def edit(model: str, old: str, new: str) -> None:
    file = Path("models", f"{model}.sql")
    file.write_text(file.read_text().replace(old, new))
    context.load()


def plan(environment: str, day: int, forward_only: bool = False) -> None:
    at = f"2024-03-0{day}"
    context.plan(environment, execution_time=at, forward_only=forward_only, auto_apply=True, no_prompts=True)


def total(schema: str) -> object:
    return context.engine_adapter.fetchone(f"SELECT revenue FROM {schema}.total")[0]


Path("models").mkdir()
Path("prices.csv").write_text("item,price\n0,1.50\n1,2.25\n2,10\n")
for name, text in MODELS.items():
    Path("models", f"{name}.sql").write_text(text)
context = Context(paths=".", config=config)

plan("prod", day=4)
assert context.run("prod", execution_time="2024-03-06", skip_janitor=True).is_success
before = total("shop")

edit("revenue", "count * price", "count * price * 2")
plan("dev", day=6)
assert total("shop") == before != total("shop__dev")
plan("prod", day=6)
assert total("shop") == total("shop__dev")

edit("sales", "AS count", "AS count, 'web'::text AS channel")
plan("prod", day=6, forward_only=True)
context.plan("prod", restate_models=["shop.sales"], start="2024-03-05", execution_time="2024-03-06", auto_apply=True)
assert context.audit("2024-03-01", "2024-03-05")

context.invalidate_environment("dev")
assert context.run_janitor(ignore_ttl=True)
