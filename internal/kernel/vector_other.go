//go:build !amd64 || race || purego

package kernel

const noAssembly = "kernel: this build has no vector loops"

func vectorRows(_ int, _, _ *byte, _, _, _, _ int, _ *byte) { panic(noAssembly) }
func vectorAdd(_ int, _, _, _ *byte, _ int, _, _ *byte)     { panic(noAssembly) }
func vectorPair(_ int, _, _, _ *byte, _ int)                { panic(noAssembly) }
func vectorDot(_ int, _, _ *byte, _ int, _ *byte)           { panic(noAssembly) }
func vectorTranspose(_ int, _, _ *byte, _, _, _ int)        { panic(noAssembly) }
