// Package expressions checks the built-in functions, each case an expression and its answer.
package expressions
