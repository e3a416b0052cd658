package sqlerr

// The codes of sequences and functions.
const (
	SequenceLimitExceeded     Code = "2200H"
	InvalidFunctionDefinition Code = "42P13"
	TooManyArguments          Code = "54023"
)
