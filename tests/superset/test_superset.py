"""An analyst's first hour in Superset: connect, browse, look at the past in SQL Lab, and draw a chart."""

import json
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

import pytest
from peers import ROOT, Binary, Launcher, Server
from playwright.sync_api import Page, expect
from superset_peer import PATIENCE_MILLISECONDS, logged_in, superset

SCREENSHOTS = ROOT / "bin"
SALES = """CREATE TABLE sales PARTITIONED BY (region) AS
    SELECT i AS id, DATE '2025-01-01' + i % 365 AS day, (ARRAY['east', 'north', 'south'])[1 + i % 3] AS region,
        (10 + i % 365 / 9 * (1 + i % 3) + i % 7 * 0.25)::numeric(8, 2) AS amount
    FROM generate_series(1, 3000) g(i)"""

expect.set_options(timeout=PATIENCE_MILLISECONDS)


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("deltasql")
    with Launcher(Binary(ROOT / "bin/deltasql"), folder) as launch:
        started = launch(folder / "warehouse")
        started.query(SALES)
        started.query("DELETE FROM sales WHERE id > 2920")
        started.query("CREATE VIEW large_sales AS SELECT * FROM sales WHERE amount > 100")
        started.query("""CREATE TABLE "Müşteri" AS SELECT 1::tinyint AS id, now() AS seen, ARRAY['a'] AS tags,
            named_struct('x', 1) AS place, map('k', 1.5) AS scores, true AS active, 'x'::bytea AS photo""")
        yield started


@pytest.fixture(scope="module")
def page(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Page]:
    password = secrets.token_hex(16)
    with superset(tmp_path_factory.mktemp("superset"), password) as url, logged_in(url, password) as opened:
        yield opened


def call(page: Page, path: str, body: dict | None = None) -> dict:
    """Calls Superset's API as its own pages do."""
    headers = {"X-CSRFToken": page.request.get("/api/v1/security/csrf_token/").json()["result"]}
    method = "GET" if body is None else "POST"
    reply = page.request.fetch(
        f"/api/v1/{path}", method=method, data=body, headers=headers, timeout=PATIENCE_MILLISECONDS
    )
    assert reply.ok, reply.text()
    return reply.json()


@pytest.fixture(scope="module")
def database(page: Page, server: Server) -> int:
    connection = {"database_name": "deltasql", "sqlalchemy_uri": server.dsn}
    call(page, "database/test_connection/", connection)
    return call(page, "database/", connection | {"expose_in_sqllab": True})["id"]


def test_tables_and_columns_are_listed(page: Page, database: int) -> None:
    assert "public" in call(page, f"database/{database}/schemas/")["result"]
    tables = call(page, f"database/{database}/tables/?q=(schema_name:public)")["result"]
    assert {t["value"]: t["type"] for t in tables} == {"sales": "table", "Müşteri": "table", "large_sales": "view"}
    described = call(page, f"database/{database}/table_metadata/?schema=public&name=Müşteri")
    types = [column["type"] for column in described["columns"]]
    assert types == ["SMALLINT", "TIMESTAMP", "ARRAY", "JSON", "JSON", "BOOLEAN", "BYTEA"]
    preview = {"database_id": database, "schema": "public", "sql": described["selectStar"]}
    assert [row["active"] for row in call(page, "sqllab/execute/", preview)["data"]] == [True]


def test_sql_lab_shows_an_earlier_version(page: Page, database: int) -> None:
    sql = "SELECT count(*) AS before, (SELECT count(*) FROM sales) AS now FROM sales FOR VERSION AS OF 0"
    saved = call(page, "saved_query/", {"db_id": database, "schema": "public", "label": "The past", "sql": sql})
    page.goto(f"/sqllab?savedQueryId={saved['id']}")
    expect(page.locator(".ace_content")).to_contain_text("VERSION AS OF")
    with page.expect_response("**/api/v1/sqllab/execute/") as executed:
        page.locator("[data-test=run-query-action]").click()
    assert executed.value.json().get("data") == [{"before": 3000, "now": 2920}], executed.value.text()
    expect(page.get_by_role("gridcell", name="3000")).to_be_visible()
    page.screenshot(path=SCREENSHOTS / "superset-sql-lab.png")


def test_monthly_chart(page: Page, database: int, server: Server) -> None:
    dataset = call(page, "dataset/", {"database": database, "schema": "public", "table_name": "sales"})["id"]
    revenue = {"expressionType": "SQL", "sqlExpression": "sum(amount)", "label": "revenue", "hasCustomLabel": True}
    form = {"x_axis": "day", "time_grain_sqla": "P1M", "metrics": [revenue], "groupby": ["region"], "stack": "Stack"}
    kind = {"viz_type": "echarts_timeseries_bar"}
    source = {"datasource_id": dataset, "datasource_type": "table"}
    chart = call(page, "chart/", {"slice_name": "Revenue by month", "params": json.dumps(form | kind)} | kind | source)
    with page.expect_response("**/api/v1/chart/data*") as fetched:
        page.goto(f"/explore/?slice_id={chart['id']}")
    assert fetched.value.ok, fetched.value.text()
    drawn = {
        (datetime.fromtimestamp(row["day"] / 1000, UTC).month, region): row[region]
        for row in fetched.value.json()["result"][0]["data"]
        for region in ("east", "north", "south")
    }
    totals = dict.fromkeys(drawn, 0.0)
    for day, region, amount in server.query("SELECT day, region, amount FROM sales"):
        totals[day.month, region] += float(amount)
    assert len(drawn) == 36
    assert drawn == totals
    expect(page.locator(".chart-container canvas")).to_be_visible()
    page.wait_for_timeout(3000)  # The bars grow.
    page.screenshot(path=SCREENSHOTS / "superset.png")
