#include "go_asm.h"
#include "textflag.h"

DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL counting<>(SB), RODATA|NOPTR, $16

// longest is, by kind of copy, the longest sequence that is one move.
DATA longest<>+0(SB)/8, $0x101000
GLOBL longest<>(SB), RODATA|NOPTR, $16

// isCopy has, by kind of tag, all bits set for the copies that the kernel knows.
DATA isCopy<>+0(SB)/8, $0xffff00
GLOBL isCopy<>(SB), RODATA|NOPTR, $16

#define BYTES(value, x, y) MOVL $value, AX; VMOVD AX, x; VPBROADCASTB x, y

// COPY_BYTE fetches byte n of each copy, which is in one of the two runs of 16 bytes from the sequence's own.
#define COPY_BYTE(n, to) \
	VMOVDQU (n)(SI)(CX*1), to    \
	VMOVDQU (16+n)(SI)(CX*1), Y6 \
	VPSHUFB Y4, to, to           \
	VPSHUFB Y5, Y6, Y6           \
	VPOR Y6, to, to

// func parseSequences(out *sequences, block *byte, n int)
TEXT ·parseSequences(SB), NOSPLIT, $128-24
	MOVQ out+0(FP), DI
	MOVQ block+8(FP), SI
	MOVQ n+16(FP), DX
	VBROADCASTI128 longest<>(SB), Y0
	VMOVDQU Y0, 0(SP)
	BYTES(0xe3, X0, Y0) // the bits that a literal of up to 8 bytes has clear
	VMOVDQU Y0, 32(SP)
	BYTES(0x80, X0, Y0)
	VMOVDQU Y0, 64(SP)
	VBROADCASTI128 counting<>(SB), Y9
	BYTES(0x70, X0, Y0)
	VPADDB Y0, Y9, Y9 // An index from 16 on then has the high bit, and selects nothing.
	BYTES(1, X10, Y10)
	BYTES(3, X11, Y11)
	BYTES(7, X12, Y12)
	BYTES(0x3f, X13, Y13)
	VPXOR Y14, Y14, Y14
	VBROADCASTI128 isCopy<>(SB), Y15
	XORL CX, CX

tags:
	VMOVDQU 1(SI)(CX*1), Y0
	VMOVDQU Y0, sequences_literal(DI)(CX*1)
	VMOVDQU (SI)(CX*1), Y0
	VPAND 32(SP), Y0, Y1
	VPCMPEQB Y14, Y1, Y1 // where a short literal starts
	VPSRLW $2, Y0, Y2
	VPAND Y12, Y2, Y2
	VPADDB Y10, Y2, Y2
	VPAND Y1, Y2, Y2     // its length
	VPSUBB Y1, Y2, Y3    // its size
	VMOVDQU Y2, sequences_literalLength(DI)(CX*1)

	VPADDB Y9, Y3, Y4
	VPXOR 64(SP), Y4, Y5
	COPY_BYTE(0, Y0)
	COPY_BYTE(1, Y7)
	COPY_BYTE(2, Y8)

	VPAND Y11, Y0, Y1    // the kind of copy
	VPCMPEQB Y10, Y1, Y4 // where it has one byte of offset
	VPSRLW $5, Y0, Y5
	VPAND Y12, Y5, Y5
	VPBLENDVB Y4, Y5, Y8, Y8 // the offset's high byte
	VPSRLW $2, Y0, Y0
	VPAND Y12, Y0, Y5
	VPADDB Y11, Y5, Y5
	VPAND Y13, Y0, Y0
	VPBLENDVB Y4, Y5, Y0, Y0
	VPADDB Y10, Y0, Y0 // the copy's length
	VPADDB Y0, Y2, Y2
	VMOVDQU Y2, sequences_length(DI)(CX*1)

	VPSHUFB Y1, Y15, Y4
	VPAND Y4, Y7, Y7
	VPAND Y4, Y8, Y8
	VPUNPCKLBW Y8, Y7, Y4
	VPUNPCKHBW Y8, Y7, Y5
	VMOVDQU X4, sequences_offset(DI)(CX*2)
	VMOVDQU X5, (sequences_offset+16)(DI)(CX*2)
	VEXTRACTI128 $1, Y4, (sequences_offset+32)(DI)(CX*2)
	VEXTRACTI128 $1, Y5, (sequences_offset+48)(DI)(CX*2)

	VPSUBUSB Y7, Y2, Y7
	VPCMPEQB Y14, Y8, Y8
	VPAND Y8, Y7, Y7 // by how much the copy overlaps the sequence
	VMOVDQU 0(SP), Y4
	VPSHUFB Y1, Y4, Y4
	VPSUBUSB Y4, Y2, Y2 // by how much the sequence is too long
	VPOR Y7, Y2, Y2
	VPCMPEQB Y14, Y2, Y2
	VPADDB Y10, Y3, Y3
	VPADDB Y1, Y3, Y3
	VPAND Y2, Y3, Y3
	VMOVDQU Y3, sequences_size(DI)(CX*1)

	ADDQ $32, CX
	CMPQ CX, DX
	JB tags
	VMOVDQU 1(SI)(CX*1), Y0
	VMOVDQU Y0, sequences_literal(DI)(CX*1)
	VZEROUPPER
	RET

// func decodeSequences(dst, block *byte, d, s, dLimit, sLimit int, parsed *sequences) (nextD, nextS int)
//
// DI is the position in dst and CX that in parsed, and R12 and R13 are their limits.
TEXT ·decodeSequences(SB), NOSPLIT, $0-72
	MOVQ dst+0(FP), R10
	MOVQ block+8(FP), SI
	MOVQ d+16(FP), DI
	MOVQ s+24(FP), CX
	MOVQ dLimit+32(FP), R12
	MOVQ sLimit+40(FP), R13
	MOVQ parsed+48(FP), R8
	ADDQ R10, DI
	ADDQ R10, R12
	ADDQ R8, CX
	ADDQ R8, R13
	SUBQ R8, SI // (SI)(CX*1) is the position in the block
	NEGQ R8     // (R8)(CX*2) is that in an array of words
	VBROADCASTI128 counting<>(SB), Y7
	PCALIGN $64

sequence:
	MOVBLZX sequences_size(CX), BX
	MOVWLZX sequences_offset(R8)(CX*2), DX
	MOVBLZX sequences_length(CX), AX
	MOVQ DI, R11
	SUBQ DX, R11 // where the copy would come from if it made the literal too
	CMPQ R11, R10
	JB done
	TESTL BX, BX
	JZ other
	VPBROADCASTB sequences_literalLength(CX), X1
	VPCMPGTB X7, X1, X1
	VMOVDQU (R11), X0
	VPBLENDVB X1, sequences_literal(CX), X0, X0
	VMOVDQU X0, (DI)
	ADDQ BX, CX

next:
	ADDQ AX, DI
	CMPQ DI, R12
	JAE done
	CMPQ CX, R13
	JB sequence

done:
	SUBQ R10, DI
	ADDQ R8, CX
	MOVQ DI, nextD+56(FP)
	MOVQ CX, nextS+64(FP)
	VZEROUPPER
	RET

other:
	MOVBLZX sequences_literalLength(CX), R9
	MOVQ sequences_literal(CX), R14
	MOVQ R14, (DI)
	ADDQ R9, R11
	ADDQ R9, DI
	SUBQ R9, AX
	CMPL R9, $1
	SBBQ $-1, R9
	ADDQ R9, CX // past the literal, if there is one
	MOVBLZX (SI)(CX*1), BX
	ANDL $3, BX
	JZ literal
	TESTL DX, DX
	JZ done
	CMPL DX, AX
	JB overlapping
	VMOVDQU (R11), Y0
	VMOVDQU 32(R11), Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)

copied:
	LEAQ 1(CX)(BX*1), CX
	JMP next

overlapping:
	// A pattern whose length divides 16 fills a register.
	CMPL DX, $16
	JA words
	LEAL -1(DX), R9
	TESTL R9, DX
	JNZ words
	VMOVD R9, X1
	VPBROADCASTB X1, Y1
	VPAND Y7, Y1, Y1
	VBROADCASTI128 (R11), Y0
	VPSHUFB Y1, Y0, Y0
	VMOVDQU Y0, (DI)
	VMOVDQU Y0, 32(DI)
	JMP copied

words:
	CMPL DX, $8
	JB done
	XORL DX, DX

word:
	MOVQ (R11)(DX*1), R9
	MOVQ R9, (DI)(DX*1)
	ADDL $8, DX
	CMPL DX, AX
	JB word
	JMP copied

literal:
	CMPL AX, $const_longestShortLiteral
	JA done
	VMOVDQU 1(SI)(CX*1), Y0
	VMOVDQU 33(SI)(CX*1), Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	LEAQ 1(CX)(AX*1), CX
	JMP next
