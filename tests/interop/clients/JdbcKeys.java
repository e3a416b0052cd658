import java.sql.*;
import java.util.*;

/** Prints what JDBC's metadata says of the keys of tables parent and child. */
public class JdbcKeys {
  public static void main(String[] args) throws SQLException {
    try (Connection db = DriverManager.getConnection(args[0])) {
      DatabaseMetaData meta = db.getMetaData();
      print(meta.getPrimaryKeys(null, "public", "parent"), "PK_NAME", "COLUMN_NAME", "KEY_SEQ");
      print(meta.getIndexInfo(null, "public", "child", false, true), "INDEX_NAME", "COLUMN_NAME", "ASC_OR_DESC");
      print(meta.getImportedKeys(null, "public", "child"), "FK_NAME", "FKCOLUMN_NAME", "PK_NAME", "PKCOLUMN_NAME", "DELETE_RULE");
      print(meta.getExportedKeys(null, "public", "parent"), "FKTABLE_NAME", "FKCOLUMN_NAME");
    }
  }

  static void print(ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      List<String> cells = new ArrayList<>();
      for (String column : columns) {
        cells.add(rows.getString(column));
      }
      System.out.println(String.join(" ", cells));
    }
  }
}
