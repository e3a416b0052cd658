"""What a client is told of a damaged table on S3, and how it is mended."""

import psycopg
import pytest
from peers import Launcher, Minio


def test_damaged_log_and_missing_file(serve: Launcher, minio: Minio, bucket: str) -> None:
    files, root = minio.filesystem, f"{bucket}/t"

    def cut(name: str, length: int) -> bytes:
        with files.open_input_stream(f"{root}/_delta_log/{name}") as stream:
            whole = bytes(stream.read())
        with files.open_output_stream(f"{root}/_delta_log/{name}") as stream:
            stream.write(whole[:length])
        return whole

    writer = serve(f"s3://{bucket}", environment=minio.environment)
    writer.query("CREATE TABLE t (id int) TBLPROPERTIES ('delta.checkpointInterval' = '2')")
    for row in (1, 2):
        writer.query(f"INSERT INTO t VALUES ({row})")
    [(lost,)] = writer.query("SELECT path FROM table_files('t') WHERE (min_values).id = 1")
    cut(f"{2:020}.checkpoint.parquet", 100)

    with serve(f"s3://{bucket}", environment=minio.environment).connect() as reader:
        notices: list[str | None] = []
        reader.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        assert reader.execute("SELECT sum(id) FROM t").fetchall() == [(3,)]
        assert len(notices) == 1
        assert "checkpoint.parquet" in str(notices[0])

        files.delete_file(f"{root}/{lost}")
        with pytest.raises(psycopg.errors.UndefinedFile, match="FSCK REPAIR TABLE"):
            reader.execute("SELECT sum(id) FROM t")
        assert reader.execute("FSCK REPAIR TABLE t").fetchall() == [(lost, True, None, False)]
        assert reader.execute("SELECT sum(id) FROM t").fetchall() == [(2,)]

        assert cut(f"{3:020}.json", 0)
        with pytest.raises(psycopg.errors.DataCorrupted, match="is empty"):
            reader.execute("INSERT INTO t VALUES (3)")
        files.delete_file(f"{root}/_delta_log/{3:020}.json")
        with pytest.raises(psycopg.errors.DataCorrupted, match="has a checksum file"):
            reader.execute("TABLE t")
