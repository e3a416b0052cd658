package scan

import "golang.org/x/sys/cpu"

// setLanes lists, for each mask of 8 lanes, the lanes that are set.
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

//go:noescape
func selectAVX2(out, selection, codes, passes *int32, rows int, dense bool, lanes *[256][8]uint8) (kept int)

// selectGroups takes the selection 8 rows at a time. The decoder has checked that
// every code is in its dictionary, and so in passes.
func selectGroups(out, selection, codes, passes []int32) (done, kept int) {
	done = len(selection) &^ 7
	if done == 0 || !cpu.X86.HasAVX2 {
		return 0, 0
	}
	return done, selectAVX2(&out[:done][0], &selection[0], &codes[0], &passes[0], done, len(selection) == len(codes), &setLanes)
}
