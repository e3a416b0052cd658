// Package bounds tests that wide rows, temporary tables and writes keep to the memory limit, with the same answers.
package bounds
