package sqlerr

// The codes that only functions and casts raise.
const (
	IntervalFieldOverflow   Code = "22015"
	UntranslatableCharacter Code = "22P05"
)
