package conformance

func transferCases() []Case { return nil }
