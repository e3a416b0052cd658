package aggregate

var definitions []Definition
