#include "go_asm.h"
#include "textflag.h"

// ELEMENT decodes the element at src to dst, in an output that starts at first.
#define ELEMENT(src, dst, first, stop, long, overlapping, advance) \
	MOVBLZX (src), AX                      \
	MOVWLZX 1(src), DX                     \
	ANDW element_offsetMask(BX)(AX*8), DX  \
	ADDW element_offsetBase(BX)(AX*8), DX  \
	MOVWLZX element_length(BX)(AX*8), CX   \
	MOVQ dst, R11                          \
	SUBQ DX, R11                           \
	CMPQ R11, first                        \
	JB stop                                \
	CMPL DX, CX                            \
	JB overlapping                         \
	LEAQ 1(src), DX                        \
	TESTB $3, AX                           \
	CMOVQEQ DX, R11                        \
	MOVOU (R11), X0                        \
	MOVOU X0, (dst)                        \
	CMPL CX, $16                           \
	JA long                                \
advance:                                   \
	MOVWLZX element_size(BX)(AX*8), AX     \
	ADDQ AX, src                           \
	ADDQ CX, dst

// DETOURS are an ELEMENT's rarer paths.
#define DETOURS(dst, stop, long, overlapping, word, advance) \
long:                    \
	MOVOU 16(R11), X0    \
	MOVOU 32(R11), X1    \
	MOVOU 48(R11), X2    \
	MOVOU X0, 16(dst)    \
	MOVOU X1, 32(dst)    \
	MOVOU X2, 48(dst)    \
	JMP advance          \
overlapping:             \
	CMPL DX, $8          \
	JB stop              \
	XORL DX, DX          \
word:                    \
	MOVQ (R11)(DX*1), X0 \
	MOVQ X0, (dst)(DX*1) \
	ADDL $8, DX          \
	CMPL DX, CX          \
	JB word              \
	JMP advance

#define LOAD(src, dst, first) \
	MOVQ stream_dst(AX), first \
	MOVQ stream_d(AX), dst     \
	ADDQ first, dst            \
	MOVQ stream_src(AX), src   \
	ADDQ stream_s(AX), src

#define SAVE(src, dst, first) \
	SUBQ first, dst          \
	MOVQ dst, stream_d(AX)   \
	SUBQ stream_src(AX), src \
	MOVQ src, stream_s(AX)

// func decodeCommonPair(a, b *stream, rounds int, table *[256]element) (stuck int)
TEXT ·decodeCommonPair(SB), NOSPLIT, $0-40
	MOVQ a+0(FP), AX
	LOAD(SI, DI, R10)
	MOVQ b+8(FP), AX
	LOAD(R8, R9, R12)
	MOVQ rounds+16(FP), R13
	MOVQ table+24(FP), BX
	PCALIGN $32

round:
	ELEMENT(SI, DI, R10, stopA, longA, overlappingA, advanceA)
	ELEMENT(R8, R9, R12, stopB, longB, overlappingB, advanceB)
	DECQ R13
	JNZ round

done:
	MOVQ R13, stuck+32(FP)
	MOVQ a+0(FP), AX
	SAVE(SI, DI, R10)
	MOVQ b+8(FP), AX
	SAVE(R8, R9, R12)
	RET

stopA:
	MOVL $1, R13
	JMP done

stopB:
	MOVL $2, R13
	JMP done

	DETOURS(DI, stopA, longA, overlappingA, wordA, advanceA)
	DETOURS(R9, stopB, longB, overlappingB, wordB, advanceB)
