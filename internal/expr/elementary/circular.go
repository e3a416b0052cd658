package elementary

import (
	"math"
	"sync"
)

// A right angle in three doubles.
const (
	rightHigh   = 0x1.921fb54442d18p0
	rightMiddle = 0x1.1a62633145c07p-54
	rightLow    = math.Pi/2 - rightHigh - rightMiddle
)

// maxAngle is the largest angle that those digits reduce. Package math takes those beyond.
const maxAngle = 0x1p45

const stepsPerRadian = 128

type point struct{ sin, cos pair }

// circle holds the points at each step up to half a right angle, and a little more.
var circle = sync.OnceValue(func() []point {
	points := make([]point, stepsPerRadian*7/8)
	for step := range points {
		s := taylor(single(float64(step) / stepsPerRadian))
		points[step] = point{s[1].minus(s[3]), s[0].minus(s[2])}
	}
	return points
})

func pointAt(angle float64) point {
	quarters := math.RoundToEven(angle * (2 / math.Pi))
	turned := product(quarters, rightHigh)
	rest := sum(angle-turned.high, -turned.low).minus(product(quarters, rightMiddle)).minus(single(quarters * rightLow))
	p := pointNearAxis(rest)
	switch int64(quarters) & 3 {
	case 1:
		return point{p.cos, p.sin.negated()}
	case 2:
		return point{p.sin.negated(), p.cos.negated()}
	case 3:
		return point{p.cos.negated(), p.sin}
	}
	return p
}

// pointNearAxis turns the nearest tabulated point by what is left of the angle.
func pointNearAxis(angle pair) point {
	step := math.RoundToEven(angle.high * stepsPerRadian)
	near := circle()[int(math.Abs(step))]
	if step < 0 {
		near.sin = near.sin.negated()
	}
	t := sum(angle.high-step/stepsPerRadian, angle.low)
	square := t.times(t)
	s := square.high
	sin := orderedSum(t.high, t.low-t.high*s*(1.0/6-s*(1.0/120-s*(1.0/5040))))
	cos := single(1).plus(pair{-s / 2, s*s*(1.0/24-s*(1.0/720)) - square.low/2})
	return point{near.sin.times(cos).plus(near.cos.times(sin)), near.cos.times(cos).minus(near.sin.times(sin))}
}

func isReducible(angle float64) bool { return angle != 0 && math.Abs(angle) < maxAngle }

// Sin returns the sine of radians.
func Sin(x float64) float64 {
	if isQuickAngle(x) {
		sin, doubt := quickSine(x, 0)
		if nearest, sure := sin.nearest(doubt); sure {
			return nearest
		}
	}
	if !isReducible(x) {
		return math.Sin(x)
	}
	return pointAt(x).sin.high
}

// Cos returns the cosine of radians.
func Cos(x float64) float64 {
	if isQuickAngle(x) {
		cos, doubt := quickSine(x, 1)
		if nearest, sure := cos.nearest(doubt); sure {
			return nearest
		}
	}
	if !isReducible(x) {
		return math.Cos(x)
	}
	return pointAt(x).cos.high
}

// Tan returns the tangent of radians.
func Tan(x float64) float64 {
	if isQuickAngle(x) {
		sin, sinDoubt := quickSine(x, 0)
		cos, cosDoubt := quickSine(x, 1)
		tan := sin.over(cos)
		if nearest, sure := tan.nearest(2 * (sinDoubt + cosDoubt*math.Abs(tan.high)) / math.Abs(cos.high)); sure {
			return nearest
		}
	}
	if !isReducible(x) {
		return math.Tan(x)
	}
	p := pointAt(x)
	return p.sin.over(p.cos).high
}

// angleOf corrects package math's angle of a point by the angle between the two.
func angleOf(y, x pair) float64 {
	guess := math.Atan2(y.high, x.high)
	if isQuickAngle(guess) {
		sin, sinDoubt := quickSine(guess, 0)
		cos, cosDoubt := quickSine(guess, 1)
		doubt := 2 * (math.Abs(y.high)*cosDoubt + math.Abs(x.high)*sinDoubt) / (math.Abs(x.high) + math.Abs(y.high))
		if nearest, sure := (pair{guess, angleBetween(y, x, point{sin, cos})}).nearest(doubt); sure {
			return math.Copysign(nearest, y.high)
		}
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
	size := max(math.Abs(x), math.Abs(y))
	if !isFinitePositive(size) {
		return math.Atan2(y, x)
	}
	if size > 0x1p-200 && size < 0x1p200 {
		return angleOf(single(y), single(x))
	}
	_, twos := math.Frexp(size)
	return angleOf(single(math.Ldexp(y, -twos)), single(math.Ldexp(x, -twos)))
}

// Atan returns the inverse tangent.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherSide is the cosine for a sine, and the sine for a cosine.
func otherSide(x float64) pair { return sum(1, -x).times(sum(1, x)).root() }

// Asin returns the inverse sine.
func Asin(x float64) float64 { return angleOf(single(x), otherSide(x)) }

// Acos returns the inverse cosine.
func Acos(x float64) float64 { return angleOf(otherSide(x), single(x)) }
