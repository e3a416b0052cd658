#include "textflag.h"

// Both shift a lane's verdict into the mask AX. They are scalar because gather
// instructions are slow on processors that are mitigated against Downfall.
#define TEST_ROW(lane) \
	MOVL (4*lane)(R8)(CX*4), BX; \
	ADDL AX, AX; \
	SUBL (R9)(BX*4), AX

#define TEST_SELECTED(lane) \
	MOVL (4*lane)(SI)(CX*4), BX; \
	MOVL (R8)(BX*4), BX; \
	ADDL AX, AX; \
	SUBL (R9)(BX*4), AX

#define EACH_LANE(test) test(7); test(6); test(5); test(4); test(3); test(2); test(1); test(0)

// func selectAVX2(out, selection, codes, passes *int32, rows int, dense bool, lanes *[256][8]uint8) (kept int)
TEXT ·selectAVX2(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ selection+8(FP), SI
	MOVQ codes+16(FP), R8
	MOVQ passes+24(FP), R9
	MOVQ rows+32(FP), R10
	MOVBLZX dense+40(FP), R11
	MOVQ lanes+48(FP), R12
	XORL CX, CX // rows done
	XORL DX, DX // rows kept

group:
	XORL AX, AX
	TESTL R11, R11
	JZ sparse
	EACH_LANE(TEST_ROW)
	JMP compress

sparse:
	EACH_LANE(TEST_SELECTED)

compress:
	VPMOVZXBD (R12)(AX*8), Y1
	VPERMD (SI)(CX*4), Y1, Y0
	VMOVDQU Y0, (DI)(DX*4)
	POPCNTL AX, AX
	ADDQ AX, DX
	ADDQ $8, CX
	CMPQ CX, R10
	JB group

	VZEROUPPER
	MOVQ DX, kept+56(FP)
	RET
