//go:build !purego

#include "textflag.h"

// Gives each quadword six packed bytes, which are eight registers.
DATA spreadSixes<>+0(SB)/8, $0x0505050403020100
DATA spreadSixes<>+8(SB)/8, $0x0b0b0b0a09080706
DATA spreadSixes<>+16(SB)/8, $0x111111100f0e0d0c
DATA spreadSixes<>+24(SB)/8, $0x1717171615141312
DATA spreadSixes<>+32(SB)/8, $0x1d1d1d1c1b1a1918
DATA spreadSixes<>+40(SB)/8, $0x2323232221201f1e
DATA spreadSixes<>+48(SB)/8, $0x2929292827262524
DATA spreadSixes<>+56(SB)/8, $0x2f2f2f2e2d2c2b2a
GLOBL spreadSixes<>(SB), RODATA|NOPTR, $64

// MERGE raises the 64 registers at to(DI) to those in the low 48 bytes of in.
#define MERGE(in, to) \
	VPERMB         in, Z4, Z0; \
	VPMULTISHIFTQB Z0, Z5, Z0; \
	VPANDQ         Z6, Z0, Z0; \
	VPMAXUB        to(DI), Z0, Z0; \
	VMOVDQU64      Z0, to(DI)

// func mergeAVX512(dst *[registers]byte, body *[denseBody]byte)
TEXT ·mergeAVX512(SB), NOSPLIT, $0-16
	MOVQ         dst+0(FP), DI
	MOVQ         body+8(FP), SI
	VMOVDQU64    spreadSixes<>(SB), Z4
	MOVQ         $0x2a241e18120c0600, AX // the bit at which each register starts
	VPBROADCASTQ AX, Z5
	MOVL         $63, AX
	VPBROADCASTB AX, Z6
	MOVL         $64, CX

	// Three vectors of packed bytes make four of registers.
loop:
	VMOVDQU64 (SI), Z1
	VMOVDQU64 64(SI), Z2
	VMOVDQU64 128(SI), Z3
	VALIGNQ   $6, Z1, Z2, Z7
	VALIGNQ   $4, Z2, Z3, Z8
	VALIGNQ   $2, Z3, Z3, Z9
	MERGE(Z1, 0)
	MERGE(Z7, 64)
	MERGE(Z8, 128)
	MERGE(Z9, 192)
	ADDQ      $192, SI
	ADDQ      $256, DI
	DECL      CX
	JNZ       loop
	VZEROUPPER
	RET

// Gives each doubleword three packed bytes, which are four registers. The low
// lane holds bytes 0 to 15 of a block of 24, and the high lane bytes 8 to 23.
DATA spreadThrees<>+0(SB)/8, $0x8005040380020100
DATA spreadThrees<>+8(SB)/8, $0x800b0a0980080706
DATA spreadThrees<>+16(SB)/8, $0x8009080780060504
DATA spreadThrees<>+24(SB)/8, $0x800f0e0d800c0b0a
GLOBL spreadThrees<>(SB), RODATA|NOPTR, $32

// func mergeAVX2(dst *[registers]byte, body *[denseBody]byte)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-16
	MOVQ         dst+0(FP), DI
	MOVQ         body+8(FP), SI
	VMOVDQU      spreadThrees<>(SB), Y4
	MOVL         $63, AX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5                 // Y5 to Y8 mask a doubleword's four bytes
	VPSLLD       $8, Y5, Y6
	VPSLLD       $16, Y5, Y7
	VPSLLD       $24, Y5, Y8
	MOVL         $512, CX

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPSLLD      $2, Y0, Y1
	VPSLLD      $4, Y0, Y2
	VPSLLD      $6, Y0, Y3
	VPAND       Y5, Y0, Y0
	VPAND       Y6, Y1, Y1
	VPAND       Y7, Y2, Y2
	VPAND       Y8, Y3, Y3
	VPOR        Y1, Y0, Y0
	VPOR        Y3, Y2, Y2
	VPOR        Y2, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	DECL        CX
	JNZ         loop
	VZEROUPPER
	RET

// Gathers the low three bytes of each doubleword.
DATA gatherThrees<>+0(SB)/8, $0x0908060504020100
DATA gatherThrees<>+8(SB)/8, $0x141211100e0d0c0a
DATA gatherThrees<>+16(SB)/8, $0x1e1d1c1a19181615
DATA gatherThrees<>+24(SB)/8, $0x2928262524222120
DATA gatherThrees<>+32(SB)/8, $0x343231302e2d2c2a
DATA gatherThrees<>+40(SB)/8, $0x3e3d3c3a39383635
DATA gatherThrees<>+48(SB)/8, $0x0000000000000000
DATA gatherThrees<>+56(SB)/8, $0x0000000000000000
GLOBL gatherThrees<>(SB), RODATA|NOPTR, $64

// func packAVX512(body *[denseBody]byte, src *[registers]byte)
TEXT ·packAVX512(SB), NOSPLIT, $0-16
	MOVQ         body+0(FP), DI
	MOVQ         src+8(FP), SI
	VMOVDQU64    gatherThrees<>(SB), Z4
	MOVL         $0x4001, AX            // joins two bytes as a + 64b
	VPBROADCASTW AX, Z5
	MOVL         $0x10000001, AX        // joins two words as a + 4096b
	VPBROADCASTD AX, Z6
	MOVL         $256, CX

loop:
	VPMADDUBSW    (SI), Z5, Z0
	VPMADDWD      Z6, Z0, Z0
	VPERMB        Z0, Z4, Z0
	VMOVDQU       Y0, (DI)
	VEXTRACTI32X4 $2, Z0, 32(DI)
	ADDQ          $64, SI
	ADDQ          $48, DI
	DECL          CX
	JNZ           loop
	VZEROUPPER
	RET

// TALLY adds to sum how many bytes of Z0 equal those of value.
#define TALLY(value, mask, sum) \
	VPCMPEQB value, Z0, mask; \
	KMOVQ    mask, AX; \
	POPCNTQ  AX, AX; \
	ADDL     AX, sum

// func tallyAVX512(counts *[4]int32, src *[registers]byte, first int)
TEXT ·tallyAVX512(SB), NOSPLIT, $0-24
	MOVQ         counts+0(FP), DI
	MOVQ         src+8(FP), SI
	MOVQ         first+16(FP), AX
	VPBROADCASTB AX, Z1
	INCL         AX
	VPBROADCASTB AX, Z2
	INCL         AX
	VPBROADCASTB AX, Z3
	INCL         AX
	VPBROADCASTB AX, Z4
	XORL         R8, R8
	XORL         R9, R9
	XORL         R10, R10
	XORL         R11, R11
	MOVL         $256, CX

loop:
	VMOVDQU64 (SI), Z0
	TALLY(Z1, K1, R8)
	TALLY(Z2, K2, R9)
	TALLY(Z3, K3, R10)
	TALLY(Z4, K4, R11)
	ADDQ      $64, SI
	DECL      CX
	JNZ       loop

	MOVL R8, (DI)
	MOVL R9, 4(DI)
	MOVL R10, 8(DI)
	MOVL R11, 12(DI)
	VZEROUPPER
	RET
