// Package schema is a Delta table's columns: their types, their spelling in the log, and what SQL makes of them.
//
// A [Schema] is a list of [Field]s, each with a [Type] that may hold more. [Parse] reads a metaData
// action's schemaString and [Schema.JSON] writes one, with every member that was not understood.
//
// [Field.Column] and [FieldOf] lead to the types of SQL and back. What Delta has no type for, such as
// uuid or varchar(n), is stored as a plain type with a note in the field's [FieldMetadata].
//
// A [ColumnMapping] gives the name and ID under which data files and statistics hold a field, and
// [CanWiden] says which types may change without the files being rewritten.
package schema
