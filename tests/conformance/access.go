package conformance

func accessCases() []Case { return nil }
