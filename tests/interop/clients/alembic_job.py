"""Alembic writes a migration for each of two versions of some models, runs them both ways, and finds nothing more."""

import enum
import sys
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from sqlalchemy.dialects import postgresql

ENVIRONMENT = """
from alembic import context

shared = context.config.attributes
with shared["engine"].begin() as connection:
    context.configure(connection=connection, target_metadata=shared["models"], compare_server_default=True)
    context.run_migrations()
"""


class Status(enum.Enum):
    placed = 1
    shipped = 2


def models(version: int) -> sa.MetaData:
    metadata = sa.MetaData()
    customers = sa.Table(
        "customers",
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(20 * version), nullable=version == 1, comment=f"As of version {version}"),
        sa.Column("email", sa.Text, unique=True),
        sa.Column("token", sa.Uuid, server_default=sa.text("gen_random_uuid()")),
        sa.Column("active", sa.Boolean, server_default=sa.true(), nullable=False),
        sa.Column("address", postgresql.INET),
        sa.Column("joined", sa.DateTime, server_default=sa.text("timezone('utc', now())")),
        sa.Column("seen", sa.DateTime(timezone=True), server_default=sa.func.now()),
        sa.Column("visits", sa.Integer if version == 1 else sa.BigInteger, server_default=sa.text(str(version))),
        comment="Who buys",
    )
    orders = sa.Table(
        "orders",
        metadata,
        sa.Column("id", sa.BigInteger, sa.Identity(start=100), primary_key=True),
        sa.Column("customer_id", sa.ForeignKey("customers.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("status", sa.Enum(Status), server_default="placed"),
        sa.Column("net", sa.Numeric(10, 2), sa.CheckConstraint("net >= 0", name="paid"), server_default="0"),
        sa.Column("doubled", sa.Numeric(12, 2), sa.Computed("net * 2", persisted=True)),
        sa.Column("wait", sa.Interval),
        sa.Column("tags", postgresql.ARRAY(sa.Text), server_default="{}"),
        sa.Column("details", postgresql.JSONB, server_default=sa.text("'{}'::jsonb")),
        sa.Column("channel", sa.String(8), server_default="web"),
    )
    if version == 1:
        customers.append_column(sa.Column("fax", sa.Text, index=True))
        return metadata
    sa.Index("by_email", sa.func.lower(customers.c.email), unique=True, postgresql_where=customers.c.active)
    sa.Index("by_net", orders.c.net.desc(), orders.c.id)
    orders.append_column(sa.Column("shop_id", sa.SmallInteger, sa.ForeignKey("shops.id", name="sold_in")))
    orders.append_column(sa.Column("weight", sa.Float, server_default="1.5", nullable=False))
    orders.append_constraint(sa.UniqueConstraint("customer_id", "channel", name="one_each"))
    sa.Table("shops", metadata, sa.Column("id", sa.SmallInteger, primary_key=True), sa.Column("opens", sa.Time))
    return metadata


def run(sql: str) -> list[tuple[object, ...]]:
    with engine.begin() as connection:
        result = connection.exec_driver_sql(sql)
        return [tuple(row) for row in result] if result.returns_rows else []


def migrate_to(version: int) -> None:
    config.attributes["models"] = models(version)
    command.revision(config, autogenerate=True, rev_id=f"v{version}")
    command.upgrade(config, "head")
    command.check(config)


engine = sa.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg:"))
config = Config("alembic.ini", attributes={"engine": engine})
command.init(config, "migrations")
Path("migrations/env.py").write_text(ENVIRONMENT)

migrate_to(1)
run("INSERT INTO customers (name, email, address) VALUES ('Ada', 'ada@example.com', '10.0.0.1')")
run("INSERT INTO orders (customer_id, net, wait) VALUES (1, 2.5, '1 day')")
migrate_to(2)
assert run("SELECT id, status, doubled, weight FROM orders") == [(100, "placed", 5, 1.5)]

command.downgrade(config, "v1")
assert run("SELECT name, visits, fax FROM customers") == [("Ada", 1, None)]
command.downgrade(config, "base")
assert sa.inspect(engine).get_table_names() == ["alembic_version"]
# Alembic leaves this to the author of a migration.
run("DROP TYPE status")

command.upgrade(config, "head")
command.check(config)
run("INSERT INTO customers (name) VALUES ('Grace')")
run("INSERT INTO orders (customer_id) VALUES (1)")
