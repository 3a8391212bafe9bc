//go:build !(amd64 || arm64) || purego

package kernel

// Pause tells the CPU that the caller is spinning, where there is a way to.
func Pause() {}
