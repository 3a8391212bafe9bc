package wait

// Yield offers the caller's core to another thread, for a poll that waits for one in this process.
func Yield() { yieldCore() }
