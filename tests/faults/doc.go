// Package faults runs inputs that are easy to misread, each with its right value, over the wire.
//
// The files in testdata hold one case on each line:
//
//	name    the test's name
//	files   paths and their text, or {"base64": …}, written into an empty folder
//	sql     statements for an empty warehouse, in which {dir} is that folder
//	want    the last statement's rows, or "error"
//	or      "error" also accepts a refusal, and "notice" other rows with a notice
package faults
