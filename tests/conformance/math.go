package conformance

func mathCases() []Case { return nil }
