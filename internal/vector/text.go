package vector

import "unsafe"

const maxTextChunk = 1 << 20

// Borrow views bytes as a string, which is valid while they stay unchanged.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BorrowBytes views a string as bytes, which must not be written to.
func BorrowBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Alloc returns n bytes that live until v's next Reset, to build a string in.
func (v *Vector) Alloc(n int) []byte {
	o := &v.own
	if n > cap(o.text)-len(o.text) {
		// Earlier strings keep the full chunk alive.
		o.text = make([]byte, 0, max(n, min(2*cap(o.text), maxTextChunk)))
	}
	start := len(o.text)
	o.text = o.text[:start+n]
	o.textSize += n
	return o.text[start : start+n : start+n]
}

// SpareText is how much Alloc can return without taking more memory.
func (v *Vector) SpareText() int { return cap(v.own.text) - len(v.own.text) }

// Keep copies s into v's storage.
func (v *Vector) Keep(s string) string {
	kept := v.Alloc(len(s))
	copy(kept, s)
	return Borrow(kept)
}

// KeepBytes copies b into v's storage.
func (v *Vector) KeepBytes(b []byte) string { return v.Keep(Borrow(b)) }

// Adopt is KeepBytes without the copy, for bytes that never change again.
func (v *Vector) Adopt(b []byte) string {
	v.own.textSize += len(b)
	return Borrow(b)
}

func (o *storage) resetText() { o.text, o.textSize = o.text[:0], 0 }
