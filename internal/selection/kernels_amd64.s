#include "go_asm.h"
#include "textflag.h"

// A kernel puts the verdicts on 8 rows in the mask AX, and then keeps those rows in one move. Tables are
// read by scalar loads, because gather instructions are slow on processors that are mitigated against Downfall.

// START leaves the groups in AX and the values in R8. CX counts the rows done, and DX those kept.
#define START \
	MOVQ work+0(FP), AX           \
	MOVQ groups_out(AX), DI    \
	MOVQ groups_rows(AX), SI   \
	MOVQ groups_count(AX), R10 \
	MOVQ groups_values(AX), R8 \
	LEAQ ·setLanes(SB), R12    \
	XORL CX, CX                \
	XORL DX, DX

// KEEP ends a group, and goes on to the next or to done.
#define KEEP(next) \
	VPMOVZXBD (R12)(AX*8), Y1 \
	VPERMD (SI)(CX*4), Y1, Y0 \
	VMOVDQU Y0, (DI)(DX*4)    \
	POPCNTL AX, AX            \
	ADDQ AX, DX               \
	ADDQ $8, CX               \
	CMPQ CX, R10              \
	JB next                   \
	VZEROUPPER                \
	JMP done

// These load a lane's value into BX.
#define ROW32(lane) MOVLQSX (4*lane)(R8)(CX*4), BX
#define ROW64(lane) MOVQ (8*lane)(R8)(CX*8), BX
#define SELECTED32(lane) MOVL (4*lane)(SI)(CX*4), BX; MOVLQSX (R8)(BX*4), BX
#define SELECTED64(lane) MOVL (4*lane)(SI)(CX*4), BX; MOVQ (R8)(BX*8), BX

// EACH_LANE runs a test that shifts its verdict into AX.
#define EACH_LANE(load, test) \
	XORL AX, AX                  \
	load(7); test; load(6); test \
	load(5); test; load(4); test \
	load(3); test; load(2); test \
	load(1); test; load(0); test

// JOIN_HALVES makes AX the signs of the 64-bit lanes of Y0 and Y1.
#define JOIN_HALVES \
	VMOVMSKPD Y0, AX \
	VMOVMSKPD Y1, BX \
	SHLL $4, BX      \
	ORL BX, AX

#define TEST_CODE ADDL AX, AX; SUBL (R9)(BX*4), AX

// func byCodeAVX2(work *groups, passes *int32) (kept int)
TEXT ·byCodeAVX2(SB), NOSPLIT, $0-24
	START
	MOVQ passes+8(FP), R9
	CMPB groups_dense(AX), $0
	JEQ sparse

dense:
	EACH_LANE(ROW32, TEST_CODE)
	KEEP(dense)

sparse:
	EACH_LANE(SELECTED32, TEST_CODE)
	KEEP(sparse)

done:
	MOVQ DX, kept+16(FP)
	RET

// func byFlagAVX2(work *groups, flip int) (kept int)
TEXT ·byFlagAVX2(SB), NOSPLIT, $0-24
	START
	MOVQ flip+8(FP), R9

group:
	VMOVQ (R8)(CX*1), X0
	VPSLLW $7, X0, X0
	VPMOVMSKB X0, AX
	XORL R9, AX
	KEEP(group)

done:
	MOVQ DX, kept+16(FP)
	RET

// TEST_SPAN has only a signed comparison, so Y2 and Y3 have their top bits flipped.
#define TEST_SPAN \
	VPSUBQ Y2, Y0, Y0   \
	VPSUBQ Y2, Y1, Y1   \
	VPCMPGTQ Y3, Y0, Y0 \
	VPCMPGTQ Y3, Y1, Y1 \
	JOIN_HALVES         \
	XORL $0xff, AX

// func inSpanAVX2(work *groups, low int64, width uint64) (kept int)
TEXT ·inSpanAVX2(SB), NOSPLIT, $0-32
	START
	MOVQ low+8(FP), BX
	BTCQ $63, BX
	VMOVQ BX, X2
	VPBROADCASTQ X2, Y2
	MOVQ width+16(FP), BX
	BTCQ $63, BX
	VMOVQ BX, X3
	VPBROADCASTQ X3, Y3
	CMPQ groups_valueSize(AX), $8
	JEQ wide

narrow:
	VPMOVSXDQ (R8)(CX*4), Y0
	VPMOVSXDQ 16(R8)(CX*4), Y1
	TEST_SPAN
	KEEP(narrow)

wide:
	VMOVDQU (R8)(CX*8), Y0
	VMOVDQU 32(R8)(CX*8), Y1
	TEST_SPAN
	KEEP(wide)

done:
	MOVQ DX, kept+24(FP)
	RET

// func lessAVX2(work *groups, ys unsafe.Pointer, flip int) (kept int)
TEXT ·lessAVX2(SB), NOSPLIT, $0-32
	START
	MOVQ ys+8(FP), R9
	MOVQ flip+16(FP), R11
	CMPQ groups_valueSize(AX), $8
	JEQ wide

narrow:
	VMOVDQU (R9)(CX*4), Y0
	VPCMPGTD (R8)(CX*4), Y0, Y0
	VMOVMSKPS Y0, AX
	XORL R11, AX
	KEEP(narrow)

wide:
	VMOVDQU (R9)(CX*8), Y0
	VMOVDQU 32(R9)(CX*8), Y1
	VPCMPGTQ (R8)(CX*8), Y0, Y0
	VPCMPGTQ 32(R8)(CX*8), Y1, Y1
	JOIN_HALVES
	XORL R11, AX
	KEEP(wide)

done:
	MOVQ DX, kept+24(FP)
	RET

#define TEST_BIT \
	SUBQ R11, BX          \
	CMPQ BX, R13          \
	CMOVQCC R13, BX       \
	MOVQ BX, R14          \
	SHRQ $6, R14          \
	MOVQ (R9)(R14*8), R14 \
	BTQ BX, R14           \
	ADCL AX, AX

// func inBitmapAVX2(work *groups, low int64, size uint64, words *uint64) (kept int)
TEXT ·inBitmapAVX2(SB), NOSPLIT, $0-40
	START
	MOVQ low+8(FP), R11
	MOVQ size+16(FP), R13
	MOVQ words+24(FP), R9
	CMPB groups_dense(AX), $0
	JEQ sparse
	CMPQ groups_valueSize(AX), $8
	JEQ dense64

dense32:
	EACH_LANE(ROW32, TEST_BIT)
	KEEP(dense32)

dense64:
	EACH_LANE(ROW64, TEST_BIT)
	KEEP(dense64)

sparse:
	CMPQ groups_valueSize(AX), $8
	JEQ sparse64

sparse32:
	EACH_LANE(SELECTED32, TEST_BIT)
	KEEP(sparse32)

sparse64:
	EACH_LANE(SELECTED64, TEST_BIT)
	KEEP(sparse64)

done:
	MOVQ DX, kept+32(FP)
	RET
