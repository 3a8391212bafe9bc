//go:build !linux

package crossmem

import "github.com/go-pgas/pgas/internal/plan"

func move(int, bool, []byte, uintptr, []plan.Run) int { return 0 }
