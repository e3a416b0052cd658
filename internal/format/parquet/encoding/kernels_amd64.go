package encoding

import "golang.org/x/sys/cpu"

// maxVectorWidth is the widest value that lies within 4 bytes at any bit offset.
const maxVectorWidth = 25

// laneLayout tells the kernel where a group's 8 values lie. The first four are
// loaded from the group's first byte, and the others from byte width/2.
type laneLayout struct {
	bytes  [32]byte
	shifts [8]uint32
}

var laneLayouts = func() (layouts [maxVectorWidth + 1]laneLayout) {
	for width := range layouts {
		for lane := range 8 {
			position := lane*width - lane/4*(width/2*8)
			layouts[width].shifts[lane] = uint32(position % 8)
			for i := range 4 {
				layouts[width].bytes[4*lane+i] = byte(position/8 + i)
			}
		}
	}
	return layouts
}()

//go:noescape
func unpackAVX2(dst *int32, src *byte, groups, width int, layout *laneLayout) (highest uint32)

// unpackGroups unpacks as many whole groups as it can without loading past src's end.
func unpackGroups(dst []int32, src []byte, width int) (done int, highest uint32) {
	if !cpu.X86.HasAVX2 || width == 0 || width > maxVectorWidth {
		return 0, 0
	}
	groups := len(dst) / 8
	if groups*width+16 > len(src) {
		groups = (len(src) - 16) / width
	}
	if groups <= 0 {
		return 0, 0
	}
	return 8 * groups, unpackAVX2(&dst[0], &src[0], groups, width, &laneLayouts[width])
}

//go:noescape
func spreadAVX2(dst, dense *int32, nulls *bool, masks *byte, groups int, table *[256]spreading)

// spreadGroups reports whether the processor could do the work.
func spreadGroups(dst, dense []int32, nulls []bool, masks []byte) bool {
	if cpu.X86.HasAVX2 {
		spreadAVX2(&dst[0], &dense[0], &nulls[0], &masks[0], len(masks), &spreadings)
	}
	return cpu.X86.HasAVX2
}
