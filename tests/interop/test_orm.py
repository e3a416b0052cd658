"""SQLAlchemy's ORM, which orders the writes of a flush by the keys between its classes."""

import enum
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa
from peers import Server
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.automap import automap_base
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship, selectinload
from sqlalchemy.orm.exc import StaleDataError


class Base(DeclarativeBase):
    pass


class Status(enum.Enum):
    placed = 1
    shipped = 2


order_tags = sa.Table(
    "order_tags",
    Base.metadata,
    sa.Column("order_id", sa.ForeignKey("orders.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("tag_id", sa.ForeignKey("tags.id"), primary_key=True),
)


class Customer(Base):
    __tablename__ = "customers"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(40), unique=True)
    joined: Mapped[datetime] = mapped_column(server_default=sa.text("timezone('utc', now())"))
    referrer_id: Mapped[int | None] = mapped_column(sa.ForeignKey("customers.id", ondelete="SET NULL"))
    referrer: Mapped["Customer | None"] = relationship(remote_side=id)
    orders: Mapped[list["Order"]] = relationship(cascade="all, delete-orphan", order_by="Order.id")


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(sa.Sequence("order_numbers", start=1000), primary_key=True)
    customer_id: Mapped[int] = mapped_column(sa.ForeignKey("customers.id"), index=True)
    status: Mapped[Status] = mapped_column(default=Status.placed)
    total: Mapped[Decimal] = mapped_column(sa.Numeric(10, 2))
    wait: Mapped[timedelta | None]
    revision: Mapped[int] = mapped_column()
    tags: Mapped[list["Tag"]] = relationship(secondary=order_tags, passive_deletes=True)
    __mapper_args__ = {"version_id_col": revision}


class Tag(Base):
    __tablename__ = "tags"
    id: Mapped[int] = mapped_column(sa.Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(server: Server, request: pytest.FixtureRequest) -> Iterator[sa.Engine]:
    """Ada, whom Grace referred, and each with three orders, from one flush."""
    engine = sa.create_engine(server.dsn.replace("postgresql:", f"postgresql+{request.param}:"))
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        gift = Tag(name="gift")
        grace = Customer(name="Grace")
        for customer in grace, Customer(name="Ada", referrer=grace):
            customer.orders = [Order(total=Decimal(n), wait=timedelta(days=n), tags=[gift]) for n in (1, 2, 3)]
            session.add(customer)
    yield engine
    Base.metadata.drop_all(engine)
    engine.dispose()


def test_flushes_parents_and_children(engine: sa.Engine, server: Server) -> None:
    with Session(engine) as session:
        ada, grace = session.scalars(sa.select(Customer).options(selectinload(Customer.orders)).order_by("name"))
        assert (ada.id, ada.referrer, [order.id for order in grace.orders]) == (2, grace, [1000, 1001, 1002])
        assert [order.wait for order in ada.orders] == [timedelta(days=n) for n in (1, 2, 3)]

        ada.orders[0].status = Status.shipped
        del ada.orders[1]
        session.delete(grace)
        with pytest.raises(sa.exc.IntegrityError, match="customers_name_key"), session.begin_nested():
            session.add(Customer(name="Ada", orders=[Order(total=Decimal(9))]))
        session.execute(insert(Tag).values([{"name": "gift"}, {"name": "sale"}]).on_conflict_do_nothing())
        session.commit()

        spent = sa.select(Customer, sa.func.sum(Order.total)).join(Customer.orders).group_by(Customer.id)
        assert session.execute(spent).all() == [(ada, 4)]
    assert server.query("SELECT name, referrer_id FROM customers") == [("Ada", None)]
    assert server.query("SELECT id, status, revision FROM orders ORDER BY id") == [
        (1003, "shipped", 2),
        (1005, "placed", 1),
    ]
    assert server.query("SELECT (SELECT count(*) FROM order_tags), (SELECT count(*) FROM tags)") == [(2, 2)]


def test_sees_a_stale_row(engine: sa.Engine) -> None:
    with Session(engine) as first, Session(engine) as second:
        mine, theirs = first.get_one(Order, 1000), second.get_one(Order, 1000)
        theirs.total += 1
        second.commit()
        mine.total += 2
        with pytest.raises(StaleDataError):
            first.commit()


def test_maps_the_tables_that_it_finds(engine: sa.Engine, server: Server) -> None:
    found = automap_base()
    found.prepare(autoload_with=engine)
    with Session(engine) as session, session.begin():
        order = found.classes.orders(id=1, status="shipped", total=5, revision=1)
        session.add(found.classes.customers(name="Edsger", orders_collection=[order]))
    assert server.query("SELECT c.id, name FROM customers c JOIN orders o ON customer_id = c.id WHERE o.id = 1") == [
        (3, "Edsger")
    ]
