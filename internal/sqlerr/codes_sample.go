package sqlerr

// InvalidTablesampleRepeat is the code of a NULL seed in TABLESAMPLE.
const InvalidTablesampleRepeat Code = "2202G"
