package sqlerr

// The codes that only functions and casts raise.
const (
	IntervalFieldOverflow       Code = "22015"
	InvalidUseOfEscapeCharacter Code = "2200C"
	UntranslatableCharacter     Code = "22P05"
)
