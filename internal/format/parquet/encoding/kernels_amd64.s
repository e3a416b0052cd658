#include "textflag.h"

// func unpackAVX2(dst *int32, src *byte, groups, width int, layout *laneLayout) (highest uint32)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-44
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ groups+16(FP), DX
	MOVQ width+24(FP), CX
	MOVQ layout+32(FP), AX
	VMOVDQU (AX), Y1   // the bytes of each lane
	VMOVDQU 32(AX), Y2 // the shift of each lane
	MOVL $1, AX
	SHLL CX, AX
	DECL AX
	VMOVD AX, X3
	VPBROADCASTD X3, Y3 // the mask
	VPXOR Y4, Y4, Y4    // the highest value of each lane
	MOVQ CX, BX
	SHRQ $1, BX

group:
	VMOVDQU (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB Y1, Y0, Y0
	VPSRLVD Y2, Y0, Y0
	VPAND Y3, Y0, Y0
	VPMAXUD Y0, Y4, Y4
	VMOVDQU Y0, (DI)
	ADDQ CX, SI
	ADDQ $32, DI
	DECQ DX
	JNZ group

	VEXTRACTI128 $1, Y4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0x4E, X4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0xB1, X4, X0
	VPMAXUD X0, X4, X4
	VMOVD X4, AX
	VZEROUPPER
	MOVL AX, highest+40(FP)
	RET

// func spreadAVX2(dst, dense *int32, nulls *bool, masks *byte, groups int, table *[256]spreading)
TEXT ·spreadAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ dense+8(FP), SI
	MOVQ nulls+16(FP), R8
	MOVQ masks+24(FP), R9
	MOVQ groups+32(FP), R10
	MOVQ table+40(FP), R11
	XORL CX, CX

group:
	MOVBLZX (R9)(CX*1), AX
	LEAL (AX)(AX*1), BX
	MOVQ (R11)(BX*8), DX
	MOVQ DX, (R8)(CX*8)
	VPMOVZXBD 8(R11)(BX*8), Y1
	VPERMD (SI), Y1, Y0
	VMOVDQU Y0, (DI)
	POPCNTL AX, AX
	LEAQ (SI)(AX*4), SI
	ADDQ $32, DI
	INCQ CX
	CMPQ CX, R10
	JB group

	VZEROUPPER
	RET
