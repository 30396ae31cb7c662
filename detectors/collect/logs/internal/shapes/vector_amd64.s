//go:build !purego

#include "textflag.h"

// GROUPS sets out to the groups that allow each of the 32 bytes at a position.
#define GROUPS(position, low, high, out) \
	VMOVDQU position(SI)(DX*1), out; \
	VPSRLW  $4, out, Y2;             \
	VPAND   Y3, out, out;            \
	VPAND   Y3, Y2, Y2;              \
	VPSHUFB out, low, out;           \
	VPSHUFB Y2, high, Y2;            \
	VPAND   Y2, out, out

// func skipAVX2(s *Set, text []byte, from int) (at int, found bool)
TEXT ·skipAVX2(SB), NOSPLIT, $0-49
	MOVQ           s+0(FP), AX
	MOVQ           text_base+8(FP), SI
	MOVQ           text_len+16(FP), CX
	MOVQ           from+32(FP), DX
	MOVB           $0, found+48(FP)
	SUBQ           $35, CX           // the last offset at which all four loads stay in text
	VBROADCASTI128 (AX), Y4
	VBROADCASTI128 16(AX), Y5
	VBROADCASTI128 32(AX), Y6
	VBROADCASTI128 48(AX), Y7
	VBROADCASTI128 64(AX), Y8
	VBROADCASTI128 80(AX), Y9
	VBROADCASTI128 96(AX), Y10
	VBROADCASTI128 112(AX), Y11
	MOVL           $15, AX
	VMOVD          AX, X3
	VPBROADCASTB   X3, Y3

next:
	CMPQ   DX, CX
	JG     done
	GROUPS(0, Y4, Y5, Y0)
	GROUPS(1, Y6, Y7, Y1)
	VPAND  Y1, Y0, Y0
	GROUPS(2, Y8, Y9, Y1)
	VPAND  Y1, Y0, Y0
	GROUPS(3, Y10, Y11, Y1)
	VPAND  Y1, Y0, Y0
	VPTEST Y0, Y0
	JNZ    first
	ADDQ   $32, DX
	JMP    next

first:
	VPXOR     Y1, Y1, Y1
	VPCMPEQB  Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	BSFL      AX, AX
	ADDQ      AX, DX
	MOVB      $1, found+48(FP)

done:
	VZEROUPPER
	MOVQ DX, at+40(FP)
	RET
