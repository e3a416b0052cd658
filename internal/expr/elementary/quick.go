package elementary

import "math"

// The functions of this file are several times as fast as the careful ones, with ten bits to spare in place of
// twenty. Each also returns a bound on its error. That settles the nearest double 98 times in 100.

// nearest rounds a pair, and reports whether all that is within a doubt of it rounds alike.
func (a pair) nearest(doubt float64) (float64, bool) {
	above := a.high + (a.low + doubt)
	return above, above == a.high+(a.low-doubt)
}

// The logarithm of 2 with few enough digits that its products with exponents and steps are exact, and the rest.
const (
	ln2Short = 0x1.62e42fefp-1
	ln2Rest  = math.Ln2 - ln2Short
)

const (
	fractionBits   = 52
	smallestNormal = 0x1p-1022
	// The anchors of logarithms are the doubles from 0.75 up to 1.5 that have stepBits fractional bits.
	firstAnchor = 0x3fe8 << 48
	anchorShift = fractionBits - stepBits
)

// anchor is the double nearest to an anchor's inverse, and the logarithm of the inverse of that.
type anchor struct {
	inverse   float64
	logarithm pair
}

var anchors = func() (all [stepsPerDoubling]anchor) {
	for i := range all {
		inverse := 1 / math.Float64frombits(firstAnchor+uint64(i)<<anchorShift)
		all[i] = anchor{inverse, ln(inverse).negated()}
	}
	return all
}()

// anchored parts a finite number from smallestNormal up into a power of two and a fraction, and finds the fraction's anchor.
func anchored(x float64) (twos int64, near *anchor, fraction float64) {
	offset := int64(math.Float64bits(x)) + 1<<(anchorShift-1) - firstAnchor
	twos = offset >> fractionBits
	return twos, &anchors[offset>>anchorShift&(stepsPerDoubling-1)], math.Float64frombits(math.Float64bits(x) - uint64(twos)<<fractionBits)
}

// quickLn takes what anchored does.
func quickLn(x float64) (logarithm pair, doubt float64) {
	twos, near, fraction := anchored(x)
	ratio := product(fraction, near.inverse)
	r := ratio.high - 1
	square := r * r
	tail := square * ((-1.0/2 + r*(1.0/3)) + square*((-1.0/4+r*(1.0/5))+square*(-1.0/6+r*(1.0/7))))
	base := orderedSum(float64(twos)*ln2Short, near.logarithm.high)
	head := orderedSum(base.high, r)
	low := base.low + head.low + near.logarithm.low + float64(twos)*ln2Rest + ratio.low*(1-r) + tail
	return orderedSum(head.high, low), 0x1p-50*square + 0x1p-65*math.Abs(head.high)
}

// maxQuickExponent keeps a power among the normal doubles.
const maxQuickExponent = 700

// quickExp raises e to a power that is itself in some doubt.
func quickExp(x pair, doubt float64) (power float64, sure bool) {
	if !(math.Abs(x.high) < maxQuickExponent) {
		return 0, false
	}
	steps, step := whole(x.high * (stepsPerDoubling / math.Ln2))
	h := (x.high - steps*(ln2Short/stepsPerDoubling)) + (x.low - steps*(ln2Rest/stepsPerDoubling))
	square := h * h
	growth := h + square*((1.0/2+h*(1.0/6))+square*((1.0/24+h*(1.0/120))+square*(1.0/720)))
	root := &rootsOfTwo[step&(stepsPerDoubling-1)]
	factor, sure := pair{root.high, root.low + root.high*growth}.nearest(0x1.8p-60 + 3*doubt)
	return factor * powerOfTwo(step>>stepBits), sure
}

const (
	stepsPerQuarter = 128
	stepsPerTurn    = 4 * stepsPerQuarter
	maxQuickAngle   = 0x1p20
)

// sines holds the sine at each step of a whole turn.
var sines = func() (all [stepsPerTurn]pair) {
	for step := range stepsPerQuarter/2 + 1 {
		s := taylor(pair{rightHigh, rightMiddle}.times(single(float64(step) / stepsPerQuarter)))
		all[step] = s[1].minus(s[3])
		all[stepsPerQuarter-step] = s[0].minus(s[2])
	}
	for step := range stepsPerQuarter + 1 {
		all[2*stepsPerQuarter-step] = all[step]
	}
	for step := range 2 * stepsPerQuarter {
		all[2*stepsPerQuarter+step] = all[step].negated()
	}
	return all
}()

func isQuickAngle(angle float64) bool {
	return math.Abs(angle) > 0x1p-500 && math.Abs(angle) < maxQuickAngle
}

// reduced parts an angle into the nearest step and the rest.
func reduced(angle float64) (step int, rest pair) {
	steps, step := whole(angle * (stepsPerTurn / (2 * math.Pi)))
	return step, sum(math.FMA(-steps, rightHigh/stepsPerQuarter, angle), -steps*(rightMiddle/stepsPerQuarter))
}

// quickSine returns the sine of a reduced angle and some quarter turns, of which one gives the cosine.
func quickSine(step int, rest pair, quarters int) (sine pair, doubt float64) {
	at := step + quarters*stepsPerQuarter
	sin, cos := &sines[at&(stepsPerTurn-1)], &sines[(at+stepsPerQuarter)&(stepsPerTurn-1)]
	h := rest.high
	square := h * h
	sinTail := rest.low - h*square*(1.0/6-square*(1.0/120-square*(1.0/5040)))
	cosTail := -h*rest.low - square*(1.0/2-square*(1.0/24-square*(1.0/720)))
	slope := product(cos.high, h)
	head := sum(sin.high, slope.high)
	low := head.low + slope.low + sin.low + cos.low*h + cos.high*sinTail + sin.high*cosTail
	return orderedSum(head.high, low), 0x1p-64*(math.Abs(sin.high)+math.Abs(h)) + 0x1p-110*math.Abs(float64(step))
}
