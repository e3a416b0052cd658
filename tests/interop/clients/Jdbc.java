import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;

/** Drives pgjdbc at the URL given: every type, metadata, a fetch size and a large batch. */
public class Jdbc {
  static void expect(Object want, Object got) {
    if (!Objects.deepEquals(want, got)) throw new AssertionError("got " + got + ", want " + want);
  }

  static List<String> column(ResultSet rows, String name) throws SQLException {
    List<String> values = new ArrayList<>();
    while (rows.next()) values.add(rows.getString(name));
    return values;
  }

  static void everyType(Connection db) throws SQLException {
    Object[] values = {
      true, (short) -3, 70000, 9000000000L, 1.5f, -2.25, new BigDecimal("12345678901234567.891"), "\u00e7ay",
      LocalDate.of(2024, 2, 29), LocalTime.of(12, 34, 56), LocalDateTime.of(2024, 2, 29, 1, 2, 3, 4000),
      OffsetDateTime.parse("2024-02-29T01:02:03Z"), UUID.randomUUID(), new byte[] {0, -1}, new Integer[] {1, null},
    };
    db.createStatement().execute("CREATE TABLE t (a bool, b int2, c int4 NOT NULL, d int8, e real, f float8,"
        + " g numeric(20,3), h text, i date, j time, k timestamp, l timestamptz, m uuid, n bytea, o int[])");
    PreparedStatement insert = db.prepareStatement("INSERT INTO t VALUES (?" + ",?".repeat(values.length - 1) + ")");
    PreparedStatement select = db.prepareStatement("SELECT * FROM t WHERE c = ?");
    // After its fifth execution, a statement is prepared on the server and its results are binary.
    for (int run = 0; run < 8; run++) {
      for (int i = 0; i < values.length; i++) insert.setObject(i + 1, values[i]);
      expect(1, insert.executeUpdate());
      select.setInt(1, 70000);
      ResultSet rows = select.executeQuery();
      rows.next();
      for (int i = 0; i < values.length - 2; i++) expect(values[i], rows.getObject(i + 1, values[i].getClass()));
      expect(values[13], rows.getBytes("n"));
      expect(values[14], rows.getArray("o").getArray());
      expect(ResultSetMetaData.columnNoNulls, rows.getMetaData().isNullable(3));
      expect("t", rows.getMetaData().getTableName(3));
    }
  }

  static void metadata(DatabaseMetaData meta) throws SQLException {
    expect(16, meta.getDatabaseMajorVersion());
    expect(List.of("deltasql"), column(meta.getCatalogs(), "TABLE_CAT"));
    expect(List.of("information_schema", "pg_catalog", "public"), column(meta.getSchemas(), "TABLE_SCHEM"));
    expect(List.of("t"), column(meta.getTables(null, "public", "%", new String[] {"TABLE"}), "TABLE_NAME"));
    expect(List.of("numeric"), column(meta.getColumns(null, "public", "t", "g"), "TYPE_NAME"));
    expect(List.of("20"), column(meta.getColumns(null, "public", "t", "g"), "COLUMN_SIZE"));
    expect(true, column(meta.getTypeInfo(), "TYPE_NAME").contains("timestamptz"));
    expect(true, column(meta.getFunctions(null, "pg_catalog", "lower"), "FUNCTION_NAME").contains("lower"));
    expect(true, column(meta.getTablePrivileges(null, "public", "t"), "PRIVILEGE").contains("SELECT"));
    expect(false, meta.getSQLKeywords().isEmpty());
    for (ResultSet none : List.of(
        meta.getPrimaryKeys(null, "public", "t"), meta.getImportedKeys(null, "public", "t"),
        meta.getExportedKeys(null, "public", "t"), meta.getIndexInfo(null, "public", "t", false, true),
        meta.getBestRowIdentifier(null, "public", "t", 0, true), meta.getUDTs(null, "public", "%", null),
        meta.getProcedures(null, "public", "%"))) {
      expect(false, none.next());
    }
  }

  static void batchAndFetch(Connection db) throws SQLException {
    Statement statement = db.createStatement();
    statement.execute("CREATE TABLE numbers (n int)");
    PreparedStatement insert = db.prepareStatement("INSERT INTO numbers VALUES (?)");
    db.setAutoCommit(false);
    for (int n = 0; n < 10000; n++) {
      insert.setInt(1, n);
      insert.addBatch();
    }
    expect(10000, Arrays.stream(insert.executeBatch()).sum());
    db.commit();
    expect(List.of("1", "0"), column(statement.executeQuery("DESCRIBE HISTORY numbers"), "version"));
    statement.setFetchSize(300);
    expect(10000, new HashSet<>(column(statement.executeQuery("SELECT n FROM numbers"), "n")).size());
  }

  public static void main(String[] args) throws SQLException {
    try (Connection db = DriverManager.getConnection(args[0])) {
      expect(true, db.isValid(60));
      everyType(db);
      metadata(db.getMetaData());
      batchAndFetch(db);
    }
    System.out.println("ok");
  }
}
