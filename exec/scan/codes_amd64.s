#include "textflag.h"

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
	VMOVDQU (SI)(CX*4), Y0
	VMOVDQU (R8)(CX*4), Y1 // the codes, if every row is selected
	TESTL R11, R11
	JNZ lookup
	VPCMPEQD Y2, Y2, Y2
	VPGATHERDD Y2, (R8)(Y0*4), Y1

lookup:
	VPCMPEQD Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	VPGATHERDD Y2, (R9)(Y1*4), Y3
	VMOVMSKPS Y3, AX
	VPMOVZXBD (R12)(AX*8), Y3
	VPERMD Y0, Y3, Y0
	VMOVDQU Y0, (DI)(DX*4)
	POPCNTL AX, AX
	ADDQ AX, DX
	ADDQ $8, CX
	CMPQ CX, R10
	JB group

	VZEROUPPER
	MOVQ DX, kept+56(FP)
	RET
