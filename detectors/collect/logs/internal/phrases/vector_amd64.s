//go:build !purego

#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVL         $(value), AX; \
	VMOVD        AX, x;        \
	VPBROADCASTB x, y

// LOAD sets Y0 to the 32 bytes at SI in lower case, and AX to a bit for each that is kept. A range
// is tested by moving its start to -128 and comparing signed bytes. CX bytes of text are left.
#define LOAD \
	VMOVDQU   (SI), Y0;    \
	VPADDB    Y8, Y0, Y1;  \
	VPCMPGTB  Y1, Y9, Y1;  \
	VPOR      Y12, Y0, Y0; \
	VPADDB    Y10, Y0, Y2; \
	VPCMPGTB  Y2, Y11, Y2; \
	VPOR      Y1, Y2, Y1;  \
	VPMOVMSKB Y1, AX;      \
	MOVL      $32, DX;     \
	CMPQ      CX, DX;      \
	CMOVQLT   CX, DX;      \
	BZHIL     DX, AX, AX

// PACK moves together those of the low eight bytes of x that the next eight bits of AX keep.
#define PACK(x, count) \
	MOVBLZX AX, count;           \
	SHRL    $8, AX;              \
	VPSHUFB (R8)(count*8), x, x; \
	POPCNTL count, count

#define STORE(x, count) \
	VMOVQ x, (DI); \
	ADDQ  count, DI

// func copyKeptAVX2(out, text []byte, packings *[257][8]uint8) int
TEXT ·copyKeptAVX2(SB), NOSPLIT, $0-64
	MOVQ out_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), CX
	MOVQ packings+48(FP), R8

	SPLAT(0x50, X8, Y8)   // 128 - '0'
	SPLAT(0x8a, X9, Y9)   // -128 + 10
	SPLAT(0x1f, X10, Y10) // 128 - 'a'
	SPLAT(0x9a, X11, Y11) // -128 + 26
	SPLAT(0x20, X12, Y12) // lower case
	TESTQ CX, CX
	JZ    done
	LOAD

next:
	VMOVDQA      X0, X4
	VPSRLDQ      $8, X0, X5
	VEXTRACTI128 $1, Y0, X6
	VPSRLDQ      $8, X6, X7
	PACK(X4, R9)
	PACK(X5, R10)
	PACK(X6, R11)
	PACK(X7, R12)

	// The next load comes first, so that it need not wait for the addresses of the stores.
	// After the last vector it loads that one again.
	LEAQ    32(SI), DX
	SUBQ    $32, CX
	CMOVQGT DX, SI
	LOAD
	STORE(X4, R9)
	STORE(X5, R10)
	STORE(X6, R11)
	STORE(X7, R12)
	TESTQ   CX, CX
	JG      next

done:
	VZEROUPPER
	SUBQ out_base+0(FP), DI
	MOVQ DI, ret+56(FP)
	RET
