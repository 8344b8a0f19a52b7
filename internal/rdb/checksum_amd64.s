//go:build !purego

#include "textflag.h"

// FOLD moves the bytes of x on by the factors in X4, and adds them to those of next, into x.
#define FOLD(x, next) \
	MOVO      x, X5; \
	PCLMULQDQ $0x00, X4, x; \
	PCLMULQDQ $0x11, X4, X5; \
	PXOR      next, x; \
	PXOR      X5, x

#define FOLD_AT(x, at) MOVOU at(SI), X6; FOLD(x, X6)

// func foldCLMUL(folded *[16]byte, sum uint64, p []byte, factors *[4]uint64)
TEXT ·foldCLMUL(SB), NOSPLIT, $0-48
	MOVQ  p_base+16(FP), SI
	MOVQ  p_len+24(FP), CX
	MOVQ  factors+40(FP), DX
	MOVQ  sum+8(FP), X4
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	PXOR  X4, X0
	MOVOU (DX), X4
	JMP   next

loop:
	FOLD_AT(X0, 0)
	FOLD_AT(X1, 16)
	FOLD_AT(X2, 32)
	FOLD_AT(X3, 48)

next:
	ADDQ $64, SI
	SUBQ $64, CX
	JNZ  loop

	MOVOU 16(DX), X4
	FOLD(X0, X1)
	FOLD(X0, X2)
	FOLD(X0, X3)
	MOVQ  folded+0(FP), DI
	MOVOU X0, (DI)
	RET
