//go:build !purego

#include "textflag.h"

// SUM_Y0 adds up the four quadwords of Y0 into AX.
#define SUM_Y0 \
	VEXTRACTI128 $1, Y0, X1; \
	VPADDQ       X1, X0, X0; \
	VPSHUFD      $0xee, X0, X1; \
	VPADDQ       X1, X0, X0; \
	VMOVQ        X0, AX

// func countAVX512(data []byte) int64
TEXT ·countAVX512(SB), NOSPLIT, $0-32
	MOVQ   data_base+0(FP), SI
	MOVQ   data_len+8(FP), CX
	VPXORQ Z0, Z0, Z0

loop:
	VPOPCNTQ (SI), Z1
	VPOPCNTQ 64(SI), Z2
	VPADDQ   Z1, Z2, Z1
	VPADDQ   Z1, Z0, Z0
	ADDQ     $128, SI
	SUBQ     $128, CX
	JNZ      loop

	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	SUM_Y0
	VZEROUPPER
	MOVQ          AX, ret+24(FP)
	RET

// The number of ones in each value of four bits.
DATA nibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA nibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleOnes<>(SB), RODATA|NOPTR, $16

// ADD_ONES adds the ones of each of 32 bytes to the bytes of Y3.
#define ADD_ONES(at) \
	VMOVDQU at(SI), Y1; \
	VPSRLW  $4, Y1, Y2; \
	VPAND   Y5, Y1, Y1; \
	VPAND   Y5, Y2, Y2; \
	VPSHUFB Y1, Y4, Y1; \
	VPSHUFB Y2, Y4, Y2; \
	VPADDB  Y1, Y2, Y1; \
	VPADDB  Y1, Y3, Y3

// func countAVX2(data []byte) int64
TEXT ·countAVX2(SB), NOSPLIT, $0-32
	MOVQ           data_base+0(FP), SI
	MOVQ           data_len+8(FP), CX
	VBROADCASTI128 nibbleOnes<>(SB), Y4
	MOVL           $0x0f, AX
	VMOVD          AX, X5
	VPBROADCASTB   X5, Y5
	VPXOR          Y0, Y0, Y0
	VPXOR          Y6, Y6, Y6

loop:
	VPXOR   Y3, Y3, Y3
	ADD_ONES(0)
	ADD_ONES(32)
	ADD_ONES(64)
	ADD_ONES(96)
	VPSADBW Y6, Y3, Y3
	VPADDQ  Y3, Y0, Y0
	ADDQ    $128, SI
	SUBQ    $128, CX
	JNZ     loop

	SUM_Y0
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET

// func leadingAVX2(data []byte, b byte) int
TEXT ·leadingAVX2(SB), NOSPLIT, $0-40
	MOVQ         data_base+0(FP), SI
	MOVQ         data_len+8(FP), CX
	MOVBLZX      b+24(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	XORL         AX, AX

loop:
	VPXOR  (SI)(AX*1), Y4, Y0
	VPXOR  32(SI)(AX*1), Y4, Y1
	VPXOR  64(SI)(AX*1), Y4, Y2
	VPXOR  96(SI)(AX*1), Y4, Y3
	VPOR   Y1, Y0, Y0
	VPOR   Y3, Y2, Y2
	VPOR   Y2, Y0, Y0
	VPTEST Y0, Y0
	JNZ    done
	ADDQ   $128, AX
	CMPQ   AX, CX
	JB     loop

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// Each operator takes the 32 bytes at in into a result that is word without
// twice, as step does.
#define AND(in, word, twice) VPAND in, word, word
#define OR(in, word, twice) VPOR in, word, word
#define XOR(in, word, twice) VPXOR in, word, word
#define DIFF(in, word, twice) VPOR in, twice, twice
#define ONE(in, word, twice) VPAND in, word, Y8; VPOR Y8, twice, twice; VPOR in, word, word

#define START(at, word, twice) VMOVDQU at(SI)(AX*1), word; VPXOR twice, twice, twice
#define STORE(at, word, twice) VPANDN word, twice, word; VMOVDQU word, at(DI)(AX*1)

// FOLD keeps one block in registers while it visits every input. DI and CX are
// dst and its length, R8 and R9 the inputs and their number, and AX the offset.
#define FOLD(OP) \
	LEAQ (R9)(R9*2), R9; \
	LEAQ (R8)(R9*8), R9; \
	XORL AX, AX; \
block: \
	MOVQ R8, BX; \
	MOVQ (BX), SI; \
	START(0, Y0, Y4); \
	START(32, Y1, Y5); \
	START(64, Y2, Y6); \
	START(96, Y3, Y7); \
	JMP  next; \
input: \
	MOVQ (BX), SI; \
	OP(0(SI)(AX*1), Y0, Y4); \
	OP(32(SI)(AX*1), Y1, Y5); \
	OP(64(SI)(AX*1), Y2, Y6); \
	OP(96(SI)(AX*1), Y3, Y7); \
next: \
	ADDQ $24, BX; \
	CMPQ BX, R9; \
	JB   input; \
	STORE(0, Y0, Y4); \
	STORE(32, Y1, Y5); \
	STORE(64, Y2, Y6); \
	STORE(96, Y3, Y7); \
	ADDQ $128, AX; \
	CMPQ AX, CX; \
	JB   block; \
	VZEROUPPER

// func andAVX2(dst []byte, inputs [][]byte)
TEXT ·andAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ inputs_base+24(FP), R8
	MOVQ inputs_len+32(FP), R9
	FOLD(AND)
	RET

// func orAVX2(dst []byte, inputs [][]byte)
TEXT ·orAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ inputs_base+24(FP), R8
	MOVQ inputs_len+32(FP), R9
	FOLD(OR)
	RET

// func xorAVX2(dst []byte, inputs [][]byte)
TEXT ·xorAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ inputs_base+24(FP), R8
	MOVQ inputs_len+32(FP), R9
	FOLD(XOR)
	RET

// func diffAVX2(dst []byte, inputs [][]byte)
TEXT ·diffAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ inputs_base+24(FP), R8
	MOVQ inputs_len+32(FP), R9
	FOLD(DIFF)
	RET

// func oneAVX2(dst []byte, inputs [][]byte)
TEXT ·oneAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ inputs_base+24(FP), R8
	MOVQ inputs_len+32(FP), R9
	FOLD(ONE)
	RET
