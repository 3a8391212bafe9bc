//go:build !race && !purego

#include "textflag.h"

// The address of the runtime's record of this goroutine, which is only ever compared.
TEXT ·Caller(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
