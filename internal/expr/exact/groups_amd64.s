#include "textflag.h"

// Every loop counts CX up to R10, the length rounded down to a multiple of four.
#define START(length) \
	MOVQ length, R10; \
	ANDQ $-4, R10; \
	XORL CX, CX; \
	JMP next

#define EACH_LANE(step) step(0); step(1); step(2); step(3)

// func addAVX2(results, as, bs []int64) (done int, fits bool)
TEXT ·addAVX2(SB), NOSPLIT, $0-81
	MOVQ results_base+0(FP), DI
	MOVQ as_base+24(FP), SI
	MOVQ bs_base+48(FP), BX
	VPXOR Y3, Y3, Y3 // a sign bit here is an overflow
	START(as_len+32(FP))

group:
	VMOVDQU (SI)(CX*8), Y0
	VMOVDQU (BX)(CX*8), Y1
	VPADDQ Y1, Y0, Y2
	VMOVDQU Y2, (DI)(CX*8)
	VPXOR Y2, Y0, Y0
	VPXOR Y2, Y1, Y1
	VPAND Y1, Y0, Y0
	VPOR Y0, Y3, Y3
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	VTESTPD Y3, Y3
	SETEQ fits+80(FP)
	VZEROUPPER
	MOVQ CX, done+72(FP)
	RET

// func subtractAVX2(results, as, bs []int64) (done int, fits bool)
TEXT ·subtractAVX2(SB), NOSPLIT, $0-81
	MOVQ results_base+0(FP), DI
	MOVQ as_base+24(FP), SI
	MOVQ bs_base+48(FP), BX
	VPXOR Y3, Y3, Y3
	START(as_len+32(FP))

group:
	VMOVDQU (SI)(CX*8), Y0
	VMOVDQU (BX)(CX*8), Y1
	VPSUBQ Y1, Y0, Y2
	VMOVDQU Y2, (DI)(CX*8)
	VPXOR Y0, Y1, Y1
	VPXOR Y2, Y0, Y0
	VPAND Y1, Y0, Y0
	VPOR Y0, Y3, Y3
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	VTESTPD Y3, Y3
	SETEQ fits+80(FP)
	VZEROUPPER
	MOVQ CX, done+72(FP)
	RET

#define STORE_PRODUCT(lane) \
	IMULQ (8*lane)(BX); \
	MOVQ AX, (16*lane)(DI); \
	MOVQ DX, (16*lane+8)(DI)

#define MULTIPLY(lane) \
	MOVQ (8*lane)(SI), AX; \
	STORE_PRODUCT(lane)

// func multiplyGroups(results []vector.Int128, as, bs []int64) (done int)
TEXT ·multiplyGroups(SB), NOSPLIT, $0-80
	MOVQ results_base+0(FP), DI
	MOVQ as_base+24(FP), SI
	MOVQ bs_base+48(FP), BX
	START(as_len+32(FP))

group:
	EACH_LANE(MULTIPLY)
	ADDQ $32, SI
	ADDQ $32, BX
	ADDQ $64, DI
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	MOVQ CX, done+72(FP)
	RET

// R8 gathers the bits in which upper halves differ from the sign of the lower.
#define MULTIPLY_WIDE(lane) \
	MOVQ (16*lane)(SI), AX; \
	CQO; \
	XORQ (16*lane+8)(SI), DX; \
	ORQ DX, R8; \
	STORE_PRODUCT(lane)

// func multiplyWideGroups(results, as []vector.Int128, bs []int64) (done int, short bool)
TEXT ·multiplyWideGroups(SB), NOSPLIT, $0-81
	MOVQ results_base+0(FP), DI
	MOVQ as_base+24(FP), SI
	MOVQ bs_base+48(FP), BX
	XORL R8, R8
	START(as_len+32(FP))

group:
	EACH_LANE(MULTIPLY_WIDE)
	ADDQ $64, SI
	ADDQ $32, BX
	ADDQ $64, DI
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	TESTQ R8, R8
	SETEQ short+80(FP)
	MOVQ CX, done+72(FP)
	RET

#define LOAD_ROW(lane) \
	MOVL (4*lane)(BX)(CX*4), R8; \
	CMPQ R8, R9; \
	JAE decline

#define SUM(lane) \
	LOAD_ROW(lane); \
	ADDQ (SI)(R8*8), AX; \
	JOS decline

// func sum64Groups(values []int64, rows []int32) (done int, total int64)
TEXT ·sum64Groups(SB), NOSPLIT, $0-64
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), R9
	MOVQ rows_base+24(FP), BX
	XORL AX, AX
	START(rows_len+32(FP))

group:
	EACH_LANE(SUM)
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	MOVQ CX, done+48(FP)
	MOVQ AX, total+56(FP)
	RET

decline:
	MOVQ $0, done+48(FP)
	MOVQ $0, total+56(FP)
	RET

#define SUM_WIDE(lane) \
	LOAD_ROW(lane); \
	ADDQ R8, R8; \
	ADDQ (SI)(R8*8), AX; \
	ADCQ 8(SI)(R8*8), DX; \
	JOS decline

// func sumWideGroups(total *vector.Int128, values []vector.Int128, rows []int32) (done int)
TEXT ·sumWideGroups(SB), NOSPLIT, $0-64
	MOVQ total+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), R9
	MOVQ rows_base+32(FP), BX
	MOVQ (DI), AX
	MOVQ 8(DI), DX
	START(rows_len+40(FP))

group:
	EACH_LANE(SUM_WIDE)
	ADDQ $4, CX

next:
	CMPQ CX, R10
	JB group
	MOVQ AX, (DI)
	MOVQ DX, 8(DI)
	MOVQ CX, done+56(FP)
	RET

decline:
	MOVQ $0, done+56(FP)
	RET
