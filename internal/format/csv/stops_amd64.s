#include "textflag.h"

// SPREAD fills a vector with the byte in AX.
#define SPREAD(vector) \
	IMULL  $0x01010101, AX; \
	MOVQ   AX, vector;      \
	PSHUFD $0, vector, vector

// func markStops(marks []uint64, data []byte, delimiter, special byte)
TEXT ·markStops(SB), NOSPLIT, $0-50
	MOVQ marks_base+0(FP), DI
	MOVQ marks_len+8(FP), CX
	MOVQ data_base+24(FP), SI
	SHLQ $2, CX // A word of marks covers four vectors.
	JZ   done

	MOVBLZX delimiter+48(FP), AX
	SPREAD(X4)
	MOVBLZX special+49(FP), AX
	SPREAD(X5)
	MOVL    $0x0a, AX
	SPREAD(X6)
	MOVL    $0x0d, AX
	SPREAD(X7)

loop:
	MOVOU    (SI), X0
	MOVO     X0, X1
	MOVO     X0, X2
	MOVO     X0, X3
	PCMPEQB  X4, X0
	PCMPEQB  X5, X1
	PCMPEQB  X6, X2
	PCMPEQB  X7, X3
	POR      X1, X0
	POR      X3, X2
	POR      X2, X0
	PMOVMSKB X0, AX
	MOVW     AX, (DI)
	ADDQ     $16, SI
	ADDQ     $2, DI
	DECQ     CX
	JNZ      loop

done:
	RET
