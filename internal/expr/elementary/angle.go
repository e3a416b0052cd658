package elementary

import "math"

const stepsPerSlope = 256

// series is a function's Taylor series at one argument.
type series struct {
	value, slope pair
	// higher holds the coefficients from the square on.
	higher [6]float64
}

// arctangents holds the series at each step from 0 to 1.
var arctangents = func() (all [stepsPerSlope + 1]series) {
	for step := range all {
		x := float64(step) / stepsPerSlope
		s := &all[step]
		guess := math.Atan(x)
		s.value = orderedSum(guess, angleBetween(single(x), single(1), pointAt(guess)))
		s.slope = single(1).over(single(1 + x*x))
		// These run through the coefficients of the slope, 1 / (1 + (x + h)²).
		before, last := 0.0, s.slope.high
		for i := range s.higher {
			before, last = last, -(2*x*last+before)*s.slope.high
			s.higher[i] = last / float64(i+2)
		}
	}
	return all
}()

// arctangentDoubt bounds the relative error of quickArctangent.
const arctangentDoubt = 0x1p-66

// quickArctangent takes a slope from 0 to 1.
func quickArctangent(x pair) pair {
	steps, step := whole(x.high * stepsPerSlope)
	s := &arctangents[step]
	c := &s.higher
	h := x.high - steps/stepsPerSlope
	square := h * h
	tail := square * ((c[0] + h*c[1]) + square*((c[2]+h*c[3])+square*(c[4]+h*c[5])))
	rise := product(s.slope.high, h)
	head := orderedSum(s.value.high, rise.high)
	return pair{head.high, head.low + rise.low + s.value.low + s.slope.low*h + x.low*(s.slope.high+h*(2*c[0]+3*h*c[1])) + tail}
}

// octants says how the angle from the nearest axis makes the whole one, above the x axis.
var octants = [2][2]struct {
	axis pair
	turn float64
}{
	{{single(0), 1}, {pair{rightHigh, rightMiddle}, -1}},
	{{pair{2 * rightHigh, 2 * rightMiddle}, -1}, {pair{rightHigh, rightMiddle}, 1}},
}

func (a pair) abs() pair { return a.scaled(math.Copysign(1, a.high)) }

// angleOf takes a point that is not extremely far from the origin, or near to it.
func angleOf(y, x pair) float64 {
	sides := [2]pair{y.abs(), x.abs()}
	// A sign picks the side, since a branch would be taken at random.
	steep := math.Float64bits(sides[1].high-sides[0].high) >> 63
	rise, run := sides[steep], sides[1-steep]
	inverse := 1 / run.high
	slope := single(float64(rise.high * inverse))
	slope.low = (math.FMA(-slope.high, run.high, rise.high) + (rise.low - slope.high*run.low)) * inverse
	if slope.high > 0x1p-500 {
		octant := &octants[math.Float64bits(x.high)>>63][steep]
		part := quickArctangent(slope).scaled(octant.turn)
		angle := orderedSum(octant.axis.high, part.high)
		angle.low += octant.axis.low + part.low
		if nearest, sure := angle.nearest(arctangentDoubt * angle.high); sure {
			return math.Copysign(nearest, y.high)
		}
	}
	return carefulAngle(y, x)
}

// carefulAngle corrects package math's angle of a point by the angle between the two.
func carefulAngle(y, x pair) float64 {
	guess := math.Atan2(y.high, x.high)
	if isQuickAngle(guess) {
		guess += angleBetween(y, x, pointAt(guess))
	}
	// math.Atan2 loses the sign when y / x underflows.
	return math.Copysign(guess, y.high)
}

// angleBetween is the tiny angle from a point of the circle to (x, y).
func angleBetween(y, x pair, p point) float64 {
	return y.times(p.cos).minus(x.times(p.sin)).high / (x.high*p.cos.high + y.high*p.sin.high)
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	if size := math.Abs(x) + math.Abs(y); size > 0x1p-200 && size < 0x1p200 {
		return angleOf(single(y), single(x))
	}
	size := max(math.Abs(x), math.Abs(y))
	if !isFinitePositive(size) {
		return math.Atan2(y, x)
	}
	_, twos := math.Frexp(size)
	return angleOf(single(math.Ldexp(y, -twos)), single(math.Ldexp(x, -twos)))
}

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherSide is the cosine for a sine, and the sine for a cosine.
func otherSide(x float64) pair { return orderedSum(1, -x).times(orderedSum(1, x)).root() }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return angleOf(single(x), otherSide(x)) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return angleOf(otherSide(x), single(x)) }
