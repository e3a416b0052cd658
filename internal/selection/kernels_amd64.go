package selection

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// setLanes lists, for each mask of 8 lanes, the lanes that are set.
//
//nolint:unused // The assembly reads it.
var setLanes = func() (lanes [256][8]uint8) {
	for mask := range lanes {
		set := lanes[mask][:0]
		for lane := range uint8(8) {
			if mask>>lane&1 == 1 {
				set = append(set, lane)
			}
		}
	}
	return lanes
}()

// groups is what every kernel works on: the first count rows of a selection, a multiple of 8.
type groups struct {
	out, rows *int32
	count     int
	values    unsafe.Pointer
	valueSize uintptr
	// dense says that the selection has every row.
	dense bool
}

// groupsOf reports whether a kernel can take any rows. It checks the bounds that kernels do not.
func groupsOf[T Integer | bool](out, rows []int32, values []T) (groups, bool) {
	count := len(rows) &^ 7
	if count == 0 || !cpu.X86.HasAVX2 {
		return groups{}, false
	}
	_ = out[count-1]
	_ = values[rows[count-1]]
	return groups{
		out: &out[0], rows: &rows[0], count: count,
		values: unsafe.Pointer(&values[0]), valueSize: unsafe.Sizeof(values[0]), dense: len(rows) == len(values),
	}, true
}

//go:noescape
func byCodeAVX2(work *groups, passes *int32) (kept int)

//go:noescape
func byFlagAVX2(work *groups, flip int) (kept int)

//go:noescape
func inSpanAVX2(work *groups, low int64, width uint64) (kept int)

//go:noescape
func lessAVX2(work *groups, ys unsafe.Pointer, flip int) (kept int)

//go:noescape
func inBitmapAVX2(work *groups, low int64, size uint64, words *uint64) (kept int)

// flipUnless is the mask that inverts 8 verdicts, or leaves them.
func flipUnless(wanted bool) int { return 0xff * one(!wanted) }

func groupsByCode(out, rows, codes, passes []int32) (done, kept int) {
	g, ok := groupsOf(out, rows, codes)
	if !ok {
		return 0, 0
	}
	return g.count, byCodeAVX2(&g, &passes[0])
}

func groupsByFlag(out, rows []int32, flags []bool, wanted bool) (done, kept int) {
	g, ok := groupsOf(out, rows, flags)
	if !ok || !g.dense {
		return 0, 0
	}
	return g.count, byFlagAVX2(&g, flipUnless(wanted))
}

func groupsInSpan[T Integer](out, rows []int32, values []T, low int64, width uint64) (done, kept int) {
	g, ok := groupsOf(out, rows, values)
	if !ok || !g.dense || g.valueSize < 4 {
		return 0, 0
	}
	return g.count, inSpanAVX2(&g, low, width)
}

func groupsLess[T Integer](out, rows []int32, xs, ys []T, wanted bool) (done, kept int) {
	g, ok := groupsOf(out, rows, xs)
	if !ok || !g.dense || g.valueSize < 4 {
		return 0, 0
	}
	_ = ys[g.count-1]
	return g.count, lessAVX2(&g, unsafe.Pointer(&ys[0]), flipUnless(wanted))
}

func groupsInBitmap[T Integer](out, rows []int32, values []T, set Bitmap) (done, kept int) {
	g, ok := groupsOf(out, rows, values)
	if !ok || g.valueSize < 4 {
		return 0, 0
	}
	_ = set.Words[set.Size/64]
	return g.count, inBitmapAVX2(&g, set.Low, set.Size, &set.Words[0])
}
