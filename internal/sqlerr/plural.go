package sqlerr

import "fmt"

// Plural counts things in a message, as in "1 file" and "2 files".
func Plural[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
