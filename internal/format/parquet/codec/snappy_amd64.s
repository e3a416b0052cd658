#include "textflag.h"

// func decodeCommon(dst, src *byte, d, s, dLimit, sLimit int, table *[256]element) (nextD, nextS int)
//
// DI and SI are the positions in dst and src, R8 and R9 their limits, and AX the tag at SI.
// No jump in the loop touches a 32-byte boundary, which Skylake would decode slowly.
TEXT ·decodeCommon(SB), NOSPLIT, $0-72
	MOVQ dst+0(FP), R10
	MOVQ src+8(FP), R12
	MOVQ d+16(FP), DI
	MOVQ s+24(FP), SI
	MOVQ dLimit+32(FP), R8
	MOVQ sLimit+40(FP), R9
	MOVQ table+48(FP), BX
	ADDQ R10, DI
	ADDQ R10, R8
	ADDQ R12, SI
	ADDQ R12, R9
	MOVBLZX (SI), AX
	PCALIGN $32

element:
	MOVWLZX (BX)(AX*8), CX // length
	MOVWLZX 1(SI), DX
	ANDW 4(BX)(AX*8), DX
	ADDW 2(BX)(AX*8), DX // offset
	MOVQ DI, R11
	SUBQ DX, R11 // where a copy comes from
	CMPQ R11, R10
	JB done
	LEAL 4(AX), R13
	CMPL DX, CX
	JB overlapping

	// The step to the next tag is computed, since a table would lengthen the chain of loads.
	SHRL $2, R13
	INCQ SI
	ANDL $3, AX
	CMOVQEQ SI, R11
	CMOVLEQ R13, AX
	MOVOU (R11), X0
	MOVOU X0, (DI)
	CMPL CX, $16
	JA long

advance:
	LEAQ (SI)(AX*1), DX
	MOVBLZX (SI)(AX*1), AX
	MOVQ DX, SI
	ADDQ CX, DI
	CMPQ DI, R8
	JAE done
	CMPQ SI, R9
	JB element

done:
	SUBQ R10, DI
	SUBQ R12, SI
	MOVQ DI, nextD+56(FP)
	MOVQ SI, nextS+64(FP)
	RET

long:
	MOVOU 16(R11), X0
	MOVOU 32(R11), X1
	MOVOU 48(R11), X2
	MOVOU X0, 16(DI)
	MOVOU X1, 32(DI)
	MOVOU X2, 48(DI)
	JMP advance

overlapping:
	// Uncommon elements come here too, with an offset of zero.
	CMPL DX, $8
	JB done
	INCQ SI
	ANDL $3, AX
	XORL DX, DX

word:
	MOVQ (R11)(DX*1), R13
	MOVQ R13, (DI)(DX*1)
	ADDL $8, DX
	CMPL DX, CX
	JB word
	JMP advance
