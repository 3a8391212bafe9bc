package isa

import "golang.org/x/sys/cpu"

// Best returns the highest level that the build, the CPU and the operating system support.
// GODEBUG=cpu.avx512f=off and cpu.avx2=off lower it.
func Best() Level {
	switch x86 := &cpu.X86; {
	case !Assembly || !x86.HasAVX2 || !x86.HasFMA:
		return Generic
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return AVX512
	}
	return AVX2
}
