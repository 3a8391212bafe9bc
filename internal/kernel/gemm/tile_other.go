//go:build !amd64 || race || purego

package gemm

const noAssembly = "gemm: this build has no vector loops"

func vectorTile(_ int, _, _, _ *byte, _, _, _, _, _, _ int, _ *byte, _ bool) { panic(noAssembly) }
func vectorExpand(_ int, _ *byte, _ int, _ *byte)                            { panic(noAssembly) }
