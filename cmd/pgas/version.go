package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

func versionCommand(args []string) int {
	if len(args) > 0 {
		if !isHelp(args[0]) {
			return usageError("version", fmt.Errorf("unexpected argument %q", args[0]))
		}
		fmt.Print("Usage: pgas version\n\nPrints the version of pgas, and the Go release and platform it was built for.\n")
		return 0
	}
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	fmt.Printf("pgas %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return 0
}
